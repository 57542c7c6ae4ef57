package istio

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// ReasonGatewayMissing means that Istio's ingress gateway, its Service's port, or the Gateway
// in istio.gateway was not found. Install it, or set the key that the message names.
const ReasonGatewayMissing exposure.Reason = "GatewayMissing"

// ReasonGatewayAmbiguous means that several Istio ingress gateways were found. Choose one
// with istio.gatewayNamespace and istio.gatewaySelector.
const ReasonGatewayAmbiguous exposure.Reason = "GatewayAmbiguous"

// Istio keeps this range for its own ports: health, xDS and traffic between meshes.
const firstMeshPort, lastMeshPort = 15000, 15999

func serviceKind() platform.Kind {
	return platform.Kind{Name: "Service", Resource: "services", Versions: []string{"v1"}}
}

// gatewayPods are the pods of one ingress gateway.
type gatewayPods struct {
	// namespace is empty for a shared Gateway while nothing needs it.
	namespace string
	selector  map[string]string
	// services are those in front of the pods. They are read only when needed.
	services []*corev1.Service
}

func (p gatewayPods) peers() []networkingv1.NetworkPolicyPeer {
	if p.namespace == "" {
		return nil
	}
	return []networkingv1.NetworkPolicyPeer{{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: p.namespace}},
		PodSelector:       &metav1.LabelSelector{MatchLabels: maps.Clone(p.selector)},
	}}
}

// findPods completes what the settings and selector leave open from the gateway's Service.
func (s settings) findPods(facts platform.Facts, selector map[string]string, needService bool) (gatewayPods, error) {
	if s.GatewayNamespace != "" && len(selector) > 0 && !needService {
		return gatewayPods{namespace: s.GatewayNamespace, selector: maps.Clone(selector)}, nil
	}
	services, err := s.findServices(facts, selector)
	if err != nil {
		return gatewayPods{}, err
	}
	if len(services) == 0 {
		return gatewayPods{}, s.noService(selector)
	}
	// Several Services may front one gateway, as an inner and an outer load balancer do.
	first := services[0]
	if slices.ContainsFunc(services, func(other *corev1.Service) bool {
		return other.Namespace != first.Namespace || (len(selector) == 0 && !maps.Equal(other.Spec.Selector, first.Spec.Selector))
	}) {
		return gatewayPods{}, ambiguous(services, selector)
	}
	if len(selector) == 0 {
		selector = first.Spec.Selector
	}
	return gatewayPods{namespace: first.Namespace, selector: maps.Clone(selector), services: services}, nil
}

// findServices looks only where the admin says: a tenant's look-alike must
// never attract our certificates.
func (s settings) findServices(facts platform.Facts, selector map[string]string) ([]*corev1.Service, error) {
	var found []*corev1.Service
	for _, namespace := range s.gatewayNamespaces() {
		services, err := platform.List[corev1.Service](facts, platform.Query{Kind: serviceKind(), Namespace: namespace, Name: s.GatewayService})
		if err != nil {
			return nil, err
		}
		found = append(found, services...)
	}
	found = slices.DeleteFunc(found, func(service *corev1.Service) bool {
		return len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName ||
			!labels.SelectorFromSet(selector).Matches(labels.Set(service.Spec.Selector))
	})
	// What the admin named or selected need not look the part.
	if named := s.GatewayService != "" || len(selector) > 0; named && !slices.ContainsFunc(found, isIngressGateway) {
		return found, nil
	}
	return slices.DeleteFunc(found, func(service *corev1.Service) bool { return !isIngressGateway(service) }), nil
}

// isIngressGateway tells an ingress gateway from the other Services that carry
// the label "istio": istiod, and gateways for egress, other meshes or local traffic.
func isIngressGateway(service *corev1.Service) bool {
	role := service.Spec.Selector["istio"]
	if role == "" || role == "pilot" || service.Spec.Selector["app"] == "istiod" || service.Labels["topology.istio.io/network"] != "" {
		return false
	}
	for _, word := range []string{"egress", "eastwest", "east-west", "local-gateway"} {
		if strings.Contains(role, word) || strings.Contains(service.Name, word) {
			return false
		}
	}
	return slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
		return port.Port < firstMeshPort || port.Port > lastMeshPort
	})
}

func (s settings) noService(selector map[string]string) error {
	what, fix := "an Istio ingress gateway's Service", "install one, or to set istio.searchNamespaces, or istio.gatewayNamespace and istio.gatewaySelector"
	if len(selector) > 0 {
		what, fix = "a Service that selects "+labels.Set(selector).String(), "set istio.gatewayNamespace to the namespace of the gateway's pods and Service"
	}
	if s.GatewayService != "" {
		what, fix = what+" and is named "+s.GatewayService, "correct istio.gatewayService or istio.gatewayNamespace"
	}
	return exposure.Wait(ReasonGatewayMissing, "%s was not found in %s; ask an admin to %s",
		what, strings.Join(s.gatewayNamespaces(), " or "), fix)
}

func ambiguous(services []*corev1.Service, selector map[string]string) error {
	names := make([]string, len(services))
	for i, service := range services {
		names[i] = service.Namespace + "/" + service.Name
	}
	keys := "istio.gatewayNamespace"
	if len(selector) == 0 {
		keys += " and istio.gatewaySelector"
	}
	return exposure.Wait(ReasonGatewayAmbiguous,
		"there are several Istio ingress gateways (%s); ask an admin to choose one with %s", strings.Join(names, ", "), keys)
}
