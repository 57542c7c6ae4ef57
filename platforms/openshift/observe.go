package openshift

import (
	"cmp"
	"slices"

	routev1 "github.com/openshift/api/route/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// ReasonCertificateIgnored means that the API server dropped the Route's externalCertificate, so the router's
// own certificate serves. Upgrade to OpenShift 4.19 or later, or remove tls.issuer and tls.secretName.
const ReasonCertificateIgnored exposure.Reason = "CertificateIgnored"

// ReasonAuthProxyNotReady means that the cluster's oauth-proxy has no ready pod. Look at its Deployment;
// if the image cannot be pulled, set openshift.oauthProxyImage.
const ReasonAuthProxyNotReady exposure.Reason = "AuthProxyNotReady"

const (
	defaultRouter      = "default"
	hostAlreadyClaimed = "HostAlreadyClaimed"
)

func (openShift) Observe(e exposure.Exposure, _ platform.Plan, live platform.Reader) platform.Observation {
	dashboard := observeRoute(live, e.Cluster, dashboardPurpose, secretName(e) != "")
	var scheduler admission
	if e.Scheduler != nil {
		scheduler = observeRoute(live, e.Cluster, schedulerPurpose, false)
	}
	var proxy error
	if e.Auth.Enabled() {
		proxy = observeOAuthProxy(live, e.Cluster)
	}
	return platform.Observation{
		NotReady:      cmp.Or(dashboard.notReady, scheduler.notReady, proxy),
		AddressInUse:  dashboard.claimed || scheduler.claimed,
		DashboardHost: dashboard.host,
		SchedulerHost: scheduler.host,
	}
}

// admission is what the routers made of one Route.
type admission struct {
	host     string
	claimed  bool
	notReady error
}

func observeRoute(live platform.Reader, cluster exposure.Cluster, purpose string, ownCertificate bool) admission {
	name := cluster.LocalName(purpose)
	route, err := withStatus[routev1.Route](live, routeKind(), cluster.Namespace, name)
	if err != nil {
		return admission{notReady: err}
	}
	if route == nil {
		return admission{notReady: exposure.Wait(exposure.ReasonRouteNotAdmitted, "the Route %s has not been written yet; this should pass in a moment", name)}
	}
	result := admissionOf(route)
	if ownCertificate && (route.Spec.TLS == nil || route.Spec.TLS.ExternalCertificate == nil) {
		result.notReady = exposure.Wait(ReasonCertificateIgnored,
			"the API server dropped externalCertificate from the Route %s, as OpenShift does before 4.19; ask an admin to upgrade, or to remove tls and use the router's certificate", name)
	}
	return result
}

// admissionOf takes one router's yes as enough, since each shard decides for itself.
func admissionOf(route *routev1.Route) admission {
	// Routers write their entries in any order, and the published host must not follow it.
	rank := func(entry routev1.RouteIngress) string {
		if entry.RouterName == defaultRouter {
			return ""
		}
		return entry.RouterName
	}
	slices.SortFunc(route.Status.Ingress, func(a, b routev1.RouteIngress) int { return cmp.Compare(rank(a), rank(b)) })

	var rejected admission
	for _, entry := range route.Status.Ingress {
		for _, condition := range entry.Conditions {
			switch {
			case condition.Type != routev1.RouteAdmitted:
			case condition.Status == corev1.ConditionTrue:
				return admission{host: entry.Host}
			case condition.Status == corev1.ConditionFalse && rejected.notReady == nil:
				rejected = rejection(route, entry.RouterName, condition)
			}
		}
	}
	if rejected.notReady != nil {
		return rejected
	}
	return admission{notReady: exposure.Wait(exposure.ReasonRouteNotAdmitted,
		"no router has admitted the Route %s yet; if that lasts, ask an admin whether an IngressController selects this namespace", route.Name)}
}

func rejection(route *routev1.Route, routerName string, condition routev1.RouteIngressCondition) admission {
	claimed := condition.Reason == hostAlreadyClaimed
	fix := "ask an admin to correct the setting that it objects to"
	switch {
	case claimed && route.Spec.Path != "":
		fix = "by default one namespace owns a host whatever the path, so ask an admin to set routeAdmission.namespaceOwnership to InterNamespaceAllowed on the IngressController, or to use routing: host"
	case claimed:
		fix = "choose another host, or remove the Route that holds this one"
	}
	return admission{claimed: claimed, notReady: exposure.Wait(exposure.ReasonRouteRejected,
		"the router %s rejected the Route %s (%.60s: %.350s); %s", exposure.Quote(routerName), route.Name, condition.Reason, condition.Message, fix)}
}

func observeOAuthProxy(live platform.Reader, cluster exposure.Cluster) error {
	name := oauthProxyName(cluster)
	deployment, err := withStatus[appsv1.Deployment](live, deploymentKind(), cluster.Namespace, name)
	if err != nil || (deployment != nil && deployment.Status.AvailableReplicas > 0) {
		return err
	}
	return exposure.Wait(ReasonAuthProxyNotReady,
		"the sign-in proxy has no ready pod yet; if that lasts, see `kubectl describe deployment %s` and its pod, and ask an admin to set openshift.oauthProxyImage if the image cannot be pulled", name)
}

// withStatus returns one object with its status, or nil if it does not exist.
func withStatus[T any](live platform.Reader, kind platform.Kind, namespace, name string) (*T, error) {
	found, err := platform.List[T](live, platform.Query{Kind: kind, Namespace: namespace, Name: name, Status: true})
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}
