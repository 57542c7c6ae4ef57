package converge

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/dask-ingress/dask-ingress/pkg/internal/claims"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// The marks on every object. They find and describe it; only an owner's UID
// makes it ours. Later releases must go on reading them.
const (
	ManagedByLabel    = "app.kubernetes.io/managed-by"
	ManagedBy         = "dask-ingress"
	RoleLabel         = "ingress.dask.org/role"
	PlatformLabel     = "ingress.dask.org/platform"
	SubjectAnnotation = "ingress.dask.org/cluster"
	stampAnnotation   = "ingress.dask.org/applied"
)

// stamp records a write on the object itself, so that a restart needs no other memory.
type stamp struct {
	// Hash stands for all that was desired.
	Hash string `json:"hash"`
	// Owner is the UID that we made the owner. While it still is, the object is
	// ours to remove, even after that owner has gone.
	Owner     types.UID `json:"owner"`
	Immutable string    `json:"immutable,omitempty"`
	// Labels and Annotations are the keys that we set beside the marks. Any
	// others belong to someone else, and survive.
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`

	// The rest is for routes: where they are, what protection they were made
	// with, and the objects that provide it.
	Addresses   []claims.Address `json:"addresses,omitempty"`
	Protections []string         `json:"protections,omitempty"`
	Guards      []Ref            `json:"guards,omitempty"`
	ClientPort  bool             `json:"clientPort,omitempty"`
}

// Ref names an object.
type Ref struct {
	// Resource is as in [platform.Kind.String].
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func refOf(object platform.Object) Ref {
	return Ref{Resource: object.Kind.String(), Namespace: object.Body.GetNamespace(), Name: object.Body.GetName()}
}

func (r Ref) key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
}

// describe returns a phrase such as `the Ingress "a/b"`.
func (r Ref) describe(kind platform.Kind) string {
	name := r.Name
	if r.Namespace != "" {
		name = r.Namespace + "/" + name
	}
	return "the " + kind.Name + ` "` + name + `"`
}
