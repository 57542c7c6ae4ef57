apiVersion: v2
name: dask-ingress
description: Gives each annotated DaskCluster a dashboard URL through Ingress, OpenShift Routes, Istio or Gateway API
type: application
version: 0.1.0
appVersion: dev
keywords: [dask, ingress, openshift, istio, gateway-api]
annotations:
  artifacthub.io/license: Apache-2.0
