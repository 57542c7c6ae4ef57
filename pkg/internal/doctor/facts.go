package doctor

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// liveFacts asks the API server, and remembers the queries: the controller
// will make the same ones, and needs the rights.
type liveFacts struct {
	// ctx is here because platforms are pure and pass none.
	ctx     context.Context
	exam    *exam
	queries []platform.Query
}

func (f *liveFacts) Version(kind platform.Kind) (string, error) {
	return f.exam.apis.Version(kind)
}

func (f *liveFacts) Read(query platform.Query) ([]json.RawMessage, error) {
	if served, err := platform.Served(f, query.Kind); !served {
		return nil, err
	}
	f.queries = append(f.queries, query)
	var options metav1.ListOptions
	if query.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, query.Name).String()
	}
	objects, err := f.exam.list(f.ctx, query.Kind, query.Namespace, options)
	if err != nil {
		return nil, err
	}
	found := make([]json.RawMessage, len(objects))
	for i, object := range objects {
		if !query.Status {
			delete(object.Object, "status")
		}
		if found[i], err = object.MarshalJSON(); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// action describes the last query, which is the one that failed if any did.
func (f *liveFacts) action() string {
	if len(f.queries) == 0 {
		return "render a sample cluster"
	}
	last := f.queries[len(f.queries)-1]
	return "list " + last.Kind.String() + " " + place(last.Namespace)
}

// list returns no objects for a kind that is not served.
func (x *exam) list(ctx context.Context, kind platform.Kind, namespace string, options metav1.ListOptions) ([]unstructured.Unstructured, error) {
	version, err := x.apis.Version(kind)
	if err != nil || version == "" {
		return nil, err
	}
	list, err := x.dynamic.Resource(kind.GroupResource().WithVersion(version)).Namespace(namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func place(namespace string) string {
	if namespace == "" {
		return "cluster-wide"
	}
	return "in " + namespace
}

// readiness returns the Ready condition of an object, which is empty if it has none.
func readiness(object *unstructured.Unstructured) (ready bool, message string) {
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	for _, entry := range conditions {
		if condition, _ := entry.(map[string]any); condition["type"] == "Ready" {
			message, _ = condition["message"].(string)
			return condition["status"] == string(metav1.ConditionTrue), message
		}
	}
	return false, "it has no status yet"
}
