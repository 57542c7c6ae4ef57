package faults_test

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	serviceKind       = schema.FromAPIVersionAndKind("v1", "Service")
	configMapKind     = schema.FromAPIVersionAndKind("v1", "ConfigMap")
	trackerKind       = schema.FromAPIVersionAndKind("ingress.dask.org/v1alpha1", "ExposureTracker")
	networkPolicyKind = schema.FromAPIVersionAndKind("networking.k8s.io/v1", "NetworkPolicy")
	middlewareKind    = schema.FromAPIVersionAndKind("traefik.io/v1alpha1", "Middleware")
)

// walkedSettings give every cluster protections, and a tracker for its extension.
const walkedSettings = `
domain: dask.test
allowedHosts: ["*.dask.test"]
allowFrom: [10.0.0.0/8]
networkPolicy:
  enabled: true
  from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: proxy}}}]
extensions:
  - name: link
    kinds: [{apiVersion: v1, kind: ConfigMap, resource: configmaps}]
    templates:
      link.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "{{ .Values.dask.name }}-link"}
        data: {url: "{{ .Values.dask.dashboardURL }}"}
`

// walkedPlatform is what a walk must know of a platform. No proxy runs.
type walkedPlatform struct {
	config, surroundings string
	route                schema.GroupVersionKind
	host                 func(route *unstructured.Unstructured) string
	protections, support []schema.GroupVersionKind
	// moreTrackers counts those beside the extension's.
	moreTrackers int
	// settledReason is that of an exposed cluster, whose route nothing admits here.
	settledReason string
}

func (p walkedPlatform) kinds() []schema.GroupVersionKind {
	return slices.Concat([]schema.GroupVersionKind{p.route, configMapKind, trackerKind}, p.protections, p.support)
}

func firstOf(field string) func(*unstructured.Unstructured) string {
	return func(route *unstructured.Unstructured) string {
		hosts, _, _ := unstructured.NestedStringSlice(route.Object, "spec", field)
		return hosts[0]
	}
}

func walkedIngress() walkedPlatform {
	return walkedPlatform{
		config: "platform: ingress",
		route:  schema.FromAPIVersionAndKind("networking.k8s.io/v1", "Ingress"),
		host: func(route *unstructured.Unstructured) string {
			rules, _, _ := unstructured.NestedSlice(route.Object, "spec", "rules")
			host, _, _ := unstructured.NestedString(rules[0].(map[string]any), "host")
			return host
		},
		protections: []schema.GroupVersionKind{networkPolicyKind, middlewareKind},
	}
}

func walkedOpenShift() walkedPlatform {
	return walkedPlatform{
		config: "platform: openshift",
		route:  schema.FromAPIVersionAndKind("route.openshift.io/v1", "Route"),
		host: func(route *unstructured.Unstructured) string {
			host, _, _ := unstructured.NestedString(route.Object, "spec", "host")
			return host
		},
		protections:   []schema.GroupVersionKind{networkPolicyKind},
		settledReason: "RouteNotAdmitted",
	}
}

func walkedIstio() walkedPlatform {
	return walkedPlatform{
		config:       "platform: istio\nistio: {gatewayNamespace: default, gatewaySelector: {istio: ingressgateway}, openshiftRoute: false}",
		route:        schema.FromAPIVersionAndKind("networking.istio.io/v1", "VirtualService"),
		host:         firstOf("hosts"),
		moreTrackers: 1,
		protections: []schema.GroupVersionKind{
			networkPolicyKind, schema.FromAPIVersionAndKind("security.istio.io/v1", "AuthorizationPolicy"),
		},
		support: []schema.GroupVersionKind{schema.FromAPIVersionAndKind("networking.istio.io/v1", "Gateway")},
	}
}

func walkedGatewayAPI() walkedPlatform {
	return walkedPlatform{
		config: "platform: gateway-api\ngatewayAPI: {parentRefs: [{namespace: default, name: public}]}",
		surroundings: `
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: traefik}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: public}
spec:
  gatewayClassName: traefik
  listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]
`,
		route:         schema.FromAPIVersionAndKind("gateway.networking.k8s.io/v1", "HTTPRoute"),
		host:          firstOf("hostnames"),
		protections:   []schema.GroupVersionKind{networkPolicyKind, middlewareKind},
		settledReason: "RouteNotAdmitted",
	}
}
