// Package contour exposes Dask clusters through the HTTPProxy of Contour 1.25 or later.
//
// It needs get, list, watch, create, update and delete on
// httpproxies.projectcontour.io and, with tls.issuer, on certificates.cert-manager.io.
package contour

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// settings is the section "contour" of the config.
type settings struct {
	// ClassName chooses among several installs of Contour.
	ClassName string `json:"className"`
}

type contour struct {
	settings settings
}

// New returns the platform "contour".
func New() platform.Platform {
	return contour{}
}

func (contour) Describe() platform.Description {
	return platform.Description{
		Name:    "contour",
		Section: "contour",
		Kinds:   []platform.Kind{proxyKind(), platform.CertificateKind()},
	}
}

func (contour) Configure(section platform.Settings) (platform.Platform, error) {
	var s settings
	if err := section.Decode(&s); err != nil {
		return nil, err
	}
	if s.ClassName != "" && len(validation.IsDNS1123Subdomain(s.ClassName)) > 0 {
		return nil, fmt.Errorf("className: %s is not a class's name; use the value of Contour's --ingress-class-name", exposure.Quote(s.ClassName))
	}
	return contour{settings: s}, nil
}

func (contour) Detect(facts platform.Facts) (string, error) {
	if served, err := platform.Served(facts, proxyKind()); !served {
		return "", err
	}
	return proxyKind().String() + " is served", nil
}
