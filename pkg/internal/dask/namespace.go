package dask

import (
	"encoding/json"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// NamespaceKind is the core Namespace.
func NamespaceKind() platform.Kind {
	return platform.Kind{Name: "Namespace", Resource: "namespaces", Versions: []string{"v1"}}
}

// Namespace is the namespace of a DaskCluster.
type Namespace struct {
	Labels map[string]string
	// Annotations holds only those under our prefix.
	Annotations map[string]string
	Terminating bool
}

// DecodeNamespace reads a Namespace from JSON.
func DecodeNamespace(data []byte) (*Namespace, error) {
	var namespace metav1.PartialObjectMetadata
	if err := json.Unmarshal(data, &namespace); err != nil {
		return nil, err
	}
	maps.DeleteFunc(namespace.Annotations, func(key, _ string) bool { return !Ours(key) })
	return &Namespace{
		Labels:      namespace.Labels,
		Annotations: namespace.Annotations,
		Terminating: namespace.DeletionTimestamp != nil,
	}, nil
}
