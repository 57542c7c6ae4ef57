package harness

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// CRD is short for a long name.
type CRD = apiextensionsv1.CustomResourceDefinition

// CRDSet is an API that a cluster may have. Pass the functions of this file, such as DaskCRDs, without calling them.
type CRDSet func() ([]*CRD, error)

//go:embed daskcluster.crd.yaml
var ownDaskCRD string

// DaskCRDs is DaskCluster: the operator's CRD if it lies beside the checkout, or else a small stand-in.
func DaskCRDs() ([]*CRD, error) {
	if file, found := upstream("dask-operator/daskcluster.crd.yaml"); found {
		return readCRDs(file)
	}
	return decodeCRDs(ownDaskCRD)
}

// TraefikCRDs is all that Traefik's CRD provider watches: its own CRDs if they lie beside the checkout,
// or else stand-ins without a schema.
func TraefikCRDs() ([]*CRD, error) {
	if file, found := upstream("traefik/crds.yaml"); found {
		return readCRDs(file)
	}
	var crds []*CRD
	for _, kind := range []string{
		"IngressRoute", "IngressRouteTCP", "IngressRouteUDP", "Middleware", "MiddlewareTCP",
		"ServersTransport", "ServersTransportTCP", "TLSOption", "TLSStore", "TraefikService",
	} {
		crds = append(crds, schemaless(schema.GroupVersionKind{Group: "traefik.io", Version: "v1alpha1", Kind: kind}, apiextensionsv1.NamespaceScoped))
	}
	return crds, nil
}

// TrackerCRDs is ExposureTracker, from config/crd.
func TrackerCRDs() ([]*CRD, error) {
	pattern, err := Path("config", "crd", "*.yaml")
	if err != nil {
		return nil, err
	}
	return readCRDs(pattern)
}

// RouteCRDs is OpenShift's Route, as MicroShift serves it.
func RouteCRDs() ([]*CRD, error) {
	return moduleCRDs("github.com/openshift/api", "route/v1/zz_generated.crd-manifests/routes.crd.yaml")
}

// IstioCRDs is VirtualService, Gateway, DestinationRule and AuthorizationPolicy.
func IstioCRDs() ([]*CRD, error) {
	crds, err := moduleCRDs("istio.io/api", "kubernetes/customresourcedefinitions.gen.yaml")
	return slices.DeleteFunc(crds, func(crd *CRD) bool {
		return !slices.Contains([]string{"VirtualService", "Gateway", "DestinationRule", "AuthorizationPolicy"}, crd.Spec.Names.Kind)
	}), err
}

// IstioV1beta1CRDs is IstioCRDs before Istio 1.22: networking.istio.io has v1beta1 alone, security.istio.io also v1.
func IstioV1beta1CRDs() ([]*CRD, error) {
	crds, err := IstioCRDs()
	for _, crd := range crds {
		if crd.Spec.Group == "networking.istio.io" {
			crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
				return v.Name != "v1beta1"
			})
			crd.Spec.Versions[0].Storage = true
		}
	}
	return crds, err
}

// CertManagerCRDs is all of cert-manager's API.
func CertManagerCRDs() ([]*CRD, error) {
	return moduleCRDs("github.com/cert-manager/cert-manager", "deploy/crds/*.yaml")
}

// GatewayAPICRDs is the standard channel of Gateway API.
func GatewayAPICRDs() ([]*CRD, error) {
	return moduleCRDs("sigs.k8s.io/gateway-api", "config/crd/standard/gateway.networking.k8s.io_*.yaml")
}

// ExperimentalGatewayAPICRDs is the experimental channel, which has the ExternalAuth filter.
func ExperimentalGatewayAPICRDs() ([]*CRD, error) {
	return moduleCRDs("sigs.k8s.io/gateway-api", "config/crd/experimental/gateway.networking.k8s.io_*.yaml")
}

// AdHocCRD is a namespaced kind without a schema. It has no status subresource, so a status can be set on create.
func AdHocCRD(apiVersion, kind string) CRDSet {
	return func() ([]*CRD, error) {
		return []*CRD{schemaless(schema.FromAPIVersionAndKind(apiVersion, kind), apiextensionsv1.NamespaceScoped)}, nil
	}
}

// AdHocClusterCRD is AdHocCRD for a cluster-scoped kind.
func AdHocClusterCRD(apiVersion, kind string) CRDSet {
	return func() ([]*CRD, error) {
		return []*CRD{schemaless(schema.FromAPIVersionAndKind(apiVersion, kind), apiextensionsv1.ClusterScoped)}, nil
	}
}

// InstallCRDs creates or updates CRDs, and returns once discovery lists them. See also RestartControllerManager.
func (c *Cluster) InstallCRDs(ctx context.Context, sets ...CRDSet) error {
	crds, err := load(sets)
	if err != nil {
		return err
	}
	if err := envtest.CreateCRDs(c.Admin.Config, crds); err != nil {
		return err
	}
	return c.awaitDiscovery(ctx, crds, true)
}

// RemoveCRDs deletes CRDs with all their objects, and returns once discovery no longer lists them.
func (c *Cluster) RemoveCRDs(ctx context.Context, sets ...CRDSet) error {
	crds, err := load(sets)
	if err != nil {
		return err
	}
	for _, crd := range crds {
		if err := c.Client.Delete(ctx, crd); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return c.awaitDiscovery(ctx, crds, false)
}

func (c *Cluster) awaitDiscovery(ctx context.Context, crds []*CRD, want bool) error {
	return Until(ctx, func(context.Context) error {
		_, lists, err := c.Clientset.Discovery().ServerGroupsAndResources()
		if err != nil {
			return err
		}
		served := map[string]bool{}
		for _, list := range lists {
			for _, resource := range list.APIResources {
				served[resource.Name+"."+list.GroupVersion] = true
			}
		}
		for _, crd := range crds {
			for _, version := range crd.Spec.Versions {
				if name := crd.Name + "/" + version.Name; version.Served && served[name] != want {
					return fmt.Errorf("discovery lists %s: %t", name, !want)
				}
			}
		}
		return nil
	})
}

func load(sets []CRDSet) ([]*CRD, error) {
	var all []*CRD
	for _, set := range sets {
		crds, err := set()
		if err != nil {
			return nil, err
		}
		all = append(all, crds...)
	}
	return all, nil
}

// upstream looks in the folder "shared" beside the checkout for a file that is too large, and not ours, to commit.
func upstream(name string) (file string, found bool) {
	file, err := Path("..", "shared", name)
	if err != nil || os.Getenv("DASK_INGRESS_OWN_CRDS") == "1" {
		return "", false
	}
	_, err = os.Stat(file)
	return file, err == nil
}

func moduleCRDs(module, pattern string) ([]*CRD, error) {
	dir, err := moduleDir(module)
	if err != nil {
		return nil, err
	}
	return readCRDs(filepath.Join(dir, pattern))
}

func readCRDs(pattern string) ([]*CRD, error) {
	files, err := filepath.Glob(pattern)
	if err != nil {
		return nil, err
	}
	var all []*CRD
	for _, file := range files {
		if filepath.Base(file) == "kustomization.yaml" {
			continue
		}
		manifest, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		crds, err := decodeCRDs(string(manifest))
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", file, err)
		}
		all = append(all, crds...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("found no CRD in %s", pattern)
	}
	return all, nil
}

func decodeCRDs(manifest string) ([]*CRD, error) {
	objects, err := Decode(manifest)
	if err != nil {
		return nil, err
	}
	var crds []*CRD
	for _, object := range objects {
		if object.GetKind() != "CustomResourceDefinition" {
			continue
		}
		crd := &CRD{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, crd); err != nil {
			return nil, err
		}
		crds = append(crds, crd)
	}
	return crds, nil
}

func schemaless(kind schema.GroupVersionKind, scope apiextensionsv1.ResourceScope) *CRD {
	plural, singular := meta.UnsafeGuessKindToResource(kind)
	if strings.HasSuffix(singular.Resource, "way") {
		plural.Resource = singular.Resource + "s" // The guess is "gatewaies".
	}
	return &CRD{
		ObjectMeta: metav1.ObjectMeta{Name: plural.Resource + "." + kind.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group,
			Scope: scope,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural.Resource, Singular: singular.Resource},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name:    kind.Version,
				Served:  true,
				Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
			}},
		},
	}
}
