apiVersion: v2
name: gke
description: Timeout and health check of a GKE Gateway for one Dask dashboard
version: 1.0.0
