package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// TraefikClass names Traefik's IngressClass, which is the default one, and its GatewayClass.
const TraefikClass = "traefik"

// TraefikOptions chooses Traefik's providers.
type TraefikOptions struct {
	Ingress bool
	// CRD serves Middleware and IngressRouteTCP. It needs TraefikCRDs.
	CRD bool
	// GatewayAPI needs GatewayAPICRDs or ExperimentalGatewayAPICRDs.
	GatewayAPI bool
	// Args are more flags, such as --log.level=DEBUG.
	Args []string
}

// Traefik is the real proxy, with the entry points web and websecure. Neither forces TLS: a route must ask for it.
type Traefik struct {
	*Process

	HTTPPort, HTTPSPort int

	cluster *Cluster
	// adminURL serves the health check and the API.
	adminURL string
	args     []string
}

// StartTraefik starts Traefik, and creates the classes of its providers. A new route takes a moment to serve.
func (c *Cluster) StartTraefik(ctx context.Context, options TraefikOptions) (*Traefik, error) {
	t := &Traefik{cluster: c}
	var pingPort int
	if err := assignPorts(&t.HTTPPort, &t.HTTPSPort, &pingPort); err != nil {
		return nil, err
	}
	t.adminURL = "http://" + address(pingPort)
	args := []string{
		"--global.checkNewVersion=false", "--global.sendAnonymousUsage=false",
		"--log.level=INFO", "--log.noColor", "--ping", "--api.insecure", "--providers.providersThrottleDuration=20ms",
		"--entryPoints.web.address=" + address(t.HTTPPort),
		"--entryPoints.websecure.address=" + address(t.HTTPSPort),
		"--entryPoints.traefik.address=" + address(pingPort),
	}
	if options.Ingress {
		args = append(args, "--providers.kubernetesIngress", "--providers.kubernetesIngress.ingressEndpoint.ip="+loopback)
		if err := c.CreateIngressClass(ctx, TraefikClass, "traefik.io/ingress-controller", true); client.IgnoreAlreadyExists(err) != nil {
			return nil, err
		}
	}
	if options.CRD {
		args = append(args, "--providers.kubernetesCRD")
		if _, err := c.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: "traefik.io", Kind: "Middleware"}); err != nil {
			return nil, fmt.Errorf("the CRD provider needs TraefikCRDs: %w", err)
		}
	}
	if options.GatewayAPI {
		args = append(args, "--providers.kubernetesGateway", "--providers.kubernetesGateway.statusAddress.ip="+loopback)
		class := &gatewayv1.GatewayClass{
			ObjectMeta: metav1.ObjectMeta{Name: TraefikClass},
			Spec:       gatewayv1.GatewayClassSpec{ControllerName: "traefik.io/gateway-controller"},
		}
		if err := c.Client.Create(ctx, class); client.IgnoreAlreadyExists(err) != nil {
			return nil, fmt.Errorf("creating the GatewayClass, which needs GatewayAPICRDs: %w", err)
		}
	}

	t.args = slices.Concat(args, options.Args)
	return t, t.start(ctx, nil)
}

// Restart replaces the process by one on the same ports, with more flags that last until the next Restart.
func (t *Traefik) Restart(ctx context.Context, args ...string) error {
	if err := t.Kill(); err != nil {
		return err
	}
	return t.start(ctx, args)
}

func (t *Traefik) start(ctx context.Context, args []string) (err error) {
	command := Command{Program: "traefik", Args: slices.Concat(t.args, args), Kubeconfig: t.cluster.Admin.Kubeconfig}
	if t.Process, err = t.cluster.StartProcess("traefik", command); err != nil {
		return err
	}
	return t.Await(ctx, Answers(t.adminURL+"/ping"))
}

// Providers returns the provider of each HTTP router that Traefik now has with text in its rule:
// "kubernetes" for an Ingress, and "kubernetesgateway" for an HTTPRoute.
func (t *Traefik) Providers(ctx context.Context, text string) ([]string, error) {
	page, err := WebClient{}.Get(ctx, t.adminURL+"/api/rawdata")
	if err != nil {
		return nil, err
	}
	if err := page.expect(http.StatusOK); err != nil {
		return nil, err
	}
	var config struct {
		Routers map[string]struct{ Rule string }
	}
	if err := json.Unmarshal([]byte(page.Body), &config); err != nil {
		return nil, err
	}
	var providers []string
	for name, router := range config.Routers {
		if strings.Contains(router.Rule, text) {
			providers = append(providers, name[strings.LastIndex(name, "@")+1:])
		}
	}
	return providers, nil
}

// CreateIngressClass makes a class for a controller such as k8s.io/ingress-nginx, which need not run.
func (c *Cluster) CreateIngressClass(ctx context.Context, name, controller string, isDefault bool) error {
	class := &networkingv1.IngressClass{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       networkingv1.IngressClassSpec{Controller: controller},
	}
	if isDefault {
		class.Annotations = map[string]string{networkingv1.AnnotationIsDefaultIngressClass: "true"}
	}
	return c.Client.Create(ctx, class)
}

// WebClient returns a client that reaches Traefik for any host name, also in a URL that names no port.
func (t *Traefik) WebClient() WebClient {
	return WebClient{Ports: map[int]int{80: t.HTTPPort, 443: t.HTTPSPort}}
}

// GatewayOptions describes a Gateway whose listeners admit routes of all namespaces. It always has the listener "http".
type GatewayOptions struct {
	Namespace, Name string
	// TLSSecret adds the listener "https", with this Secret of the Gateway's namespace. See CreateTLSSecret.
	TLSSecret string
	// Passthrough adds the listener "tls", for TLSRoutes, on the HTTPS port.
	Passthrough bool
}

// CreateGateway makes a Gateway on Traefik's ports, and its namespace, and returns once Traefik has programmed it.
func (t *Traefik) CreateGateway(ctx context.Context, options GatewayOptions) (*gatewayv1.Gateway, error) {
	gateway := &gatewayv1.Gateway{
		ObjectMeta: metav1.ObjectMeta{Namespace: options.Namespace, Name: options.Name},
		Spec:       gatewayv1.GatewaySpec{GatewayClassName: TraefikClass},
	}
	listen := func(name gatewayv1.SectionName, protocol gatewayv1.ProtocolType, port int, tls *gatewayv1.ListenerTLSConfig) {
		gateway.Spec.Listeners = append(gateway.Spec.Listeners, gatewayv1.Listener{
			Name: name, Protocol: protocol, Port: int32(port), TLS: tls,
			AllowedRoutes: &gatewayv1.AllowedRoutes{Namespaces: &gatewayv1.RouteNamespaces{From: new(gatewayv1.NamespacesFromAll)}},
		})
	}
	listen("http", gatewayv1.HTTPProtocolType, t.HTTPPort, nil)
	if options.TLSSecret != "" {
		listen("https", gatewayv1.HTTPSProtocolType, t.HTTPSPort, &gatewayv1.ListenerTLSConfig{
			CertificateRefs: []gatewayv1.SecretObjectReference{{Name: gatewayv1.ObjectName(options.TLSSecret)}},
		})
	}
	if options.Passthrough {
		listen("tls", gatewayv1.TLSProtocolType, t.HTTPSPort, &gatewayv1.ListenerTLSConfig{Mode: new(gatewayv1.TLSModePassthrough)})
	}
	if err := t.cluster.EnsureNamespace(ctx, options.Namespace); err != nil {
		return nil, err
	}
	if err := t.cluster.Client.Create(ctx, gateway); err != nil {
		return nil, err
	}
	return gateway, t.Await(ctx, func(ctx context.Context) error {
		if err := t.cluster.Client.Get(ctx, client.ObjectKeyFromObject(gateway), gateway); err != nil {
			return err
		}
		if !meta.IsStatusConditionTrue(gateway.Status.Conditions, string(gatewayv1.GatewayConditionProgrammed)) {
			return fmt.Errorf("the Gateway is not programmed: %+v", gateway.Status)
		}
		return nil
	})
}
