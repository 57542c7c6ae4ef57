package contour

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

func proxyKind() platform.Kind {
	return platform.Kind{Group: "projectcontour.io", Name: "HTTPProxy", Resource: "httpproxies", Versions: []string{"v1"}}
}

// httpProxy has the fields in use. Contour's own types come in one module with
// all of Contour, whose requirements would move the controller's.
type httpProxy struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              proxySpec   `json:"spec"`
	Status            proxyStatus `json:"status,omitzero"`
}

type proxySpec struct {
	IngressClassName string      `json:"ingressClassName,omitempty"`
	VirtualHost      virtualHost `json:"virtualhost"`
	Routes           []route     `json:"routes,omitempty"`
	TCPProxy         *tcpProxy   `json:"tcpproxy,omitempty"`
}

type virtualHost struct {
	FQDN          string     `json:"fqdn"`
	TLS           *tls       `json:"tls,omitempty"`
	IPAllowPolicy []ipFilter `json:"ipAllowPolicy,omitempty"`
}

type tls struct {
	SecretName  string `json:"secretName,omitempty"`
	Passthrough bool   `json:"passthrough,omitempty"`
}

type ipFilter struct {
	Source string `json:"source"`
	CIDR   string `json:"cidr"`
}

type route struct {
	Services         []service     `json:"services"`
	EnableWebsockets bool          `json:"enableWebsockets"`
	TimeoutPolicy    timeoutPolicy `json:"timeoutPolicy"`
}

type timeoutPolicy struct {
	Idle string `json:"idle"`
}

type tcpProxy struct {
	Services []service `json:"services"`
}

type service struct {
	Name string `json:"name"`
	Port int32  `json:"port"`
}

type proxyStatus struct {
	Conditions []condition `json:"conditions"`
}

// condition keeps the causes of a failure in Errors. Its own message names none.
type condition struct {
	metav1.Condition `json:",inline"`
	Errors           []metav1.Condition `json:"errors"`
}
