// Package addons builds the objects that are the same on every platform: the
// NetworkPolicy around a scheduler, and the certificates for remote clients.
package addons

import "github.com/dask-ingress/dask-ingress/pkg/platform"

// Kinds lists the kinds that the controller writes and watches for this package.
func Kinds() []platform.Kind {
	return []platform.Kind{platform.CertificateKind(), issuerKind(), networkPolicyKind()}
}

// SecretKind is the core Secret. It is not among [Kinds]: to watch it is to read keys.
func SecretKind() platform.Kind {
	return platform.Kind{Name: "Secret", Resource: "secrets", Versions: []string{"v1"}}
}

func issuerKind() platform.Kind {
	return platform.Kind{Group: "cert-manager.io", Name: "Issuer", Resource: "issuers", Versions: []string{"v1"}}
}

func networkPolicyKind() platform.Kind {
	return platform.Kind{Group: "networking.k8s.io", Name: "NetworkPolicy", Resource: "networkpolicies", Versions: []string{"v1"}}
}
