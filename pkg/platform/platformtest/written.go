package platformtest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// writtenFacts are the facts of a golden input. A list that the file leaves
// out is nil, and is answered from the assumed facts.
type writtenFacts struct {
	// Served has entries like "routes.route.openshift.io", with an optional "/v1".
	Served  []string                     `json:"served"`
	Objects []*unstructured.Unstructured `json:"objects"`

	assumed platform.Snapshot
}

func (f writtenFacts) Version(kind platform.Kind) (string, error) {
	for _, entry := range f.Served {
		if resource, version, _ := strings.Cut(entry, "/"); resource == kind.String() {
			return cmp.Or(version, kind.Versions[0]), nil
		}
	}
	implied := platform.Snapshot{Objects: f.objectsOf(kind)}
	if f.Served == nil {
		implied.Kinds = f.assumed.Kinds
		implied.Objects = slices.Concat(implied.Objects, f.assumed.Objects)
	}
	return implied.Version(kind)
}

func (f writtenFacts) Read(query platform.Query) ([]json.RawMessage, error) {
	return platform.Snapshot{Objects: f.objectsOf(query.Kind)}.Read(query)
}

func (f writtenFacts) objectsOf(kind platform.Kind) []platform.Object {
	if f.Objects == nil {
		return f.assumed.Objects
	}
	var objects []platform.Object
	for _, body := range f.Objects {
		if body.GroupVersionKind().GroupKind() == (schema.GroupKind{Group: kind.Group, Kind: kind.Name}) {
			objects = append(objects, platform.Object{Kind: kind, Body: body})
		}
	}
	return objects
}
