package platform

import "k8s.io/apimachinery/pkg/runtime/schema"

// Kind is a type of Kubernetes object.
type Kind struct {
	Group string
	// Name is the kind as manifests write it, such as "Ingress".
	Name string
	// Resource is its plural in URLs and RBAC, such as "ingresses".
	Resource string
	// Versions share one schema. The first that is served is used.
	Versions []string
}

// GroupResource identifies the kind across versions.
func (k Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

// Is reports whether both name the same kind, in whatever versions.
func (k Kind) Is(other Kind) bool {
	return k.GroupResource() == other.GroupResource()
}

// String returns the form that kubectl takes, such as "routes.route.openshift.io".
func (k Kind) String() string {
	return k.GroupResource().String()
}
