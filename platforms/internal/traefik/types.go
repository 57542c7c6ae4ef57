// Package traefik builds the few objects of Traefik's own API that the Ingress
// and Gateway API platforms need. Traefik's Go types come only with the whole
// proxy, so the fields in use are declared here.
package traefik

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// Group is the API group of Traefik's kinds.
const Group = "traefik.io"

// MiddlewareKind is Traefik's Middleware.
func MiddlewareKind() platform.Kind { return kind("Middleware", "middlewares") }

// MiddlewareTCPKind is Traefik's MiddlewareTCP.
func MiddlewareTCPKind() platform.Kind { return kind("MiddlewareTCP", "middlewaretcps") }

// IngressRouteTCPKind is Traefik's IngressRouteTCP.
func IngressRouteTCPKind() platform.Kind { return kind("IngressRouteTCP", "ingressroutetcps") }

func kind(name, resource string) platform.Kind {
	return platform.Kind{Group: Group, Name: name, Resource: resource, Versions: []string{"v1alpha1"}}
}

// Resource is an object of Traefik's API. None has a status.
type Resource[Spec any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec Spec `json:"spec"`
}

// DeepCopyObject implements [runtime.Object].
func (r *Resource[Spec]) DeepCopyObject() runtime.Object {
	clone := &Resource[Spec]{TypeMeta: r.TypeMeta, ObjectMeta: *r.DeepCopy()}
	data, err := json.Marshal(r.Spec)
	if err == nil {
		err = json.Unmarshal(data, &clone.Spec)
	}
	if err != nil {
		// The specs of this package are plain data, which always makes the round trip.
		panic(fmt.Sprintf("copying a %T: %v", r, err))
	}
	return clone
}

// Middleware changes or stops HTTP requests on their way to a backend.
type Middleware = Resource[MiddlewareSpec]

// MiddlewareSpec has exactly one field set.
type MiddlewareSpec struct {
	IPAllowList   *IPAllowList   `json:"ipAllowList,omitempty"`
	ForwardAuth   *ForwardAuth   `json:"forwardAuth,omitempty"`
	Errors        *Errors        `json:"errors,omitempty"`
	Headers       *Headers       `json:"headers,omitempty"`
	RedirectRegex *RedirectRegex `json:"redirectRegex,omitempty"`
	StripPrefix   *StripPrefix   `json:"stripPrefix,omitempty"`
}

// IPAllowList admits only the peers in SourceRange.
type IPAllowList struct {
	SourceRange []string `json:"sourceRange"`
}

// ForwardAuth admits a request if Address answers it with a 2xx status.
type ForwardAuth struct {
	Address string `json:"address"`
	// TrustForwardHeader is sent even when false: left out, Traefik passes on some of a client's X-Forwarded headers.
	TrustForwardHeader bool `json:"trustForwardHeader"`
	// MaxResponseBodySize is in bytes. Left out, Traefik reads without limit and warns at each reload.
	MaxResponseBodySize int64 `json:"maxResponseBodySize"`
}

// Errors replaces the responses that have one of Status with what Service answers to Query.
type Errors struct {
	Status         []string       `json:"status"`
	StatusRewrites map[string]int `json:"statusRewrites"`
	Service        Service        `json:"service"`
	Query          string         `json:"query"`
}

// Service is a port of a Service in the same namespace, behind Middlewares of its own.
type Service struct {
	Name        string      `json:"name"`
	Port        int32       `json:"port"`
	Scheme      string      `json:"scheme"`
	Middlewares []Reference `json:"middlewares,omitempty"`
}

// Headers sets request headers. An empty value removes one.
type Headers struct {
	CustomRequestHeaders map[string]string `json:"customRequestHeaders"`
}

// RedirectRegex redirects the requests whose whole URL matches Regex.
type RedirectRegex struct {
	Regex       string `json:"regex"`
	Replacement string `json:"replacement"`
}

// StripPrefix removes the beginning of a request's path.
type StripPrefix struct {
	Prefixes []string `json:"prefixes"`
}

// MiddlewareTCP stops connections on their way to a backend.
type MiddlewareTCP = Resource[MiddlewareTCPSpec]

// MiddlewareTCPSpec is the one TCP middleware in use.
type MiddlewareTCPSpec struct {
	IPAllowList IPAllowList `json:"ipAllowList"`
}

// IngressRouteTCP routes connections by SNI.
type IngressRouteTCP = Resource[IngressRouteTCPSpec]

// IngressRouteTCPSpec attaches to every entry point unless some are named.
type IngressRouteTCPSpec struct {
	EntryPoints []string   `json:"entryPoints,omitempty"`
	Routes      []RouteTCP `json:"routes"`
	TLS         TLSTCP     `json:"tls"`
}

// RouteTCP sends the connections that match a rule to Services.
type RouteTCP struct {
	Match       string       `json:"match"`
	Middlewares []Reference  `json:"middlewares,omitempty"`
	Services    []ServiceTCP `json:"services"`
}

// Reference names an object in the same namespace.
type Reference struct {
	Name string `json:"name"`
}

// ServiceTCP is a port of a Service in the same namespace.
type ServiceTCP struct {
	Name string `json:"name"`
	Port int32  `json:"port"`
}

// TLSTCP says whether TLS is left to the backend.
type TLSTCP struct {
	Passthrough bool `json:"passthrough"`
}
