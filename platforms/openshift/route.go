package openshift

import (
	"strconv"

	routev1 "github.com/openshift/api/route/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
	"github.com/dask-ingress/dask-ingress/platforms/internal/router"
)

// The purposes that name a cluster's Routes.
const (
	dashboardPurpose = "dashboard"
	schedulerPurpose = "scheduler"
)

func dashboardRoute(e exposure.Exposure) (platform.Object, error) {
	spec := routeSpec(e.Dashboard.Host, e.Cluster.GlobalName(""), e.Service, e.Dashboard.Port)
	spec.Path = e.Dashboard.Path
	spec.TLS = &routev1.TLSConfig{
		Termination:                   routev1.TLSTerminationEdge,
		InsecureEdgeTerminationPolicy: routev1.InsecureEdgeTerminationPolicyRedirect,
	}
	if e.TLS.External {
		// The load balancer may pass on plain HTTP, which a redirect would send round in circles.
		spec.TLS.InsecureEdgeTerminationPolicy = routev1.InsecureEdgeTerminationPolicyAllow
	}
	if secret := secretName(e); secret != "" {
		spec.TLS.ExternalCertificate = &routev1.LocalObjectReference{Name: secret}
	}
	if e.Auth.Enabled() {
		spec.To.Name = oauthProxyName(e.Cluster)
		spec.Port = targetPort(exposure.Port{Name: oauthProxyPortName})
		spec.TLS.Termination = routev1.TLSTerminationReencrypt
	}
	required := router.AllowList(e.AllowFrom)
	if e.Dashboard.StripPath() {
		required[router.Prefix+"rewrite-target"] = "/"
	}
	object, err := route(e, dashboardPurpose, spec, required)
	// The API server rejects a Route whose Secret does not exist yet.
	object.AfterCertificates = e.TLS.Issuer != nil
	return object, err
}

func schedulerRoute(e exposure.Exposure) (platform.Object, error) {
	spec := routeSpec(e.Scheduler.Host, e.Cluster.GlobalName(schedulerPurpose), e.Service, e.Scheduler.Port)
	spec.TLS = &routev1.TLSConfig{
		Termination:                   routev1.TLSTerminationPassthrough,
		InsecureEdgeTerminationPolicy: routev1.InsecureEdgeTerminationPolicyNone,
	}
	return route(e, schedulerPurpose, spec, router.AllowList(e.AllowFrom))
}

func route(e exposure.Exposure, purpose string, spec routev1.RouteSpec, required map[string]string) (platform.Object, error) {
	annotations, err := platform.Annotations{
		// Left out, a short timeout of the admin's would also cut idle clients on a passthrough Route.
		Defaults: map[string]string{router.Prefix + "timeout-tunnel": "1h"},
		Required: required,
		Steers:   router.Steers,
	}.Merge(e)
	if err != nil {
		return platform.Object{}, err
	}
	meta := localMeta(e.Cluster, purpose)
	meta.Annotations = annotations
	return platform.Object{
		Kind: routeKind(), Role: platform.RoleRoute, Body: &routev1.Route{ObjectMeta: meta, Spec: spec},
		// Changing either takes a right that even namespace admins lack, and an empty host is not taken as a change.
		Immutable: "host=" + spec.Host + " subdomain=" + spec.Subdomain,
	}, nil
}

// routeSpec falls back on a subdomain, to which each router adds its own
// domain. The host that OpenShift would generate can be too long, or another's.
func routeSpec(host, subdomain, service string, port exposure.Port) routev1.RouteSpec {
	spec := routev1.RouteSpec{
		Host:           host,
		To:             routev1.RouteTargetReference{Kind: "Service", Name: service, Weight: new(int32(100))},
		Port:           targetPort(port),
		WildcardPolicy: routev1.WildcardPolicyNone,
	}
	if host == "" {
		spec.Subdomain = subdomain
	}
	return spec
}

// targetPort names the port as the router does: by the Service port's name, or by the pod's number.
func targetPort(port exposure.Port) *routev1.RoutePort {
	if port.Name != "" {
		return &routev1.RoutePort{TargetPort: intstr.FromString(port.Name)}
	}
	if number, err := strconv.ParseInt(port.Target, 10, 32); err == nil {
		return &routev1.RoutePort{TargetPort: intstr.FromInt32(int32(number))}
	}
	// Neither is known. A port without a name is its Service's only one, so the router cannot choose wrongly.
	return nil
}

func localMeta(cluster exposure.Cluster, purpose string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.LocalName(purpose)}
}
