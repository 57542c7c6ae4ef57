// Package dask reads the Dask operator's objects, and names the annotations
// that the controller shares with users.
//
// The types hold only the fields in use. They are never written back: the
// operator's own Go types lack fields, and an update through any partial type
// would erase a user's data.
package dask

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/dask-ingress/dask-ingress/pkg/internal/scheduler"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// Group is the operator's API group. Dask Gateway has a DaskCluster too, in another.
const Group = "kubernetes.dask.org"

// ClusterKind is the operator's DaskCluster.
func ClusterKind() platform.Kind {
	return platform.Kind{Group: Group, Name: "DaskCluster", Resource: "daskclusters", Versions: []string{"v1"}}
}

// Cluster is a DaskCluster.
type Cluster struct {
	Namespace string
	Name      string
	UID       types.UID
	// Deleting is true while finalizers hold a deleted cluster. It counts as gone.
	Deleting    bool
	Annotations map[string]string
	// Misplaced lists our keys that were put where they have no effect.
	Misplaced []Misplaced
	Scheduler scheduler.Traits
}

// Misplaced is one of our keys outside metadata.annotations.
type Misplaced struct {
	Key string
	// Field is where it was found, such as "metadata.labels".
	Field string
}

type clusterManifest struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Scheduler struct {
			Metadata nestedMetadata  `json:"metadata"`
			Spec     json.RawMessage `json:"spec"`
		} `json:"scheduler"`
		Worker struct {
			Metadata nestedMetadata `json:"metadata"`
		} `json:"worker"`
	} `json:"spec"`
}

type nestedMetadata struct {
	Labels      map[string]json.RawMessage `json:"labels"`
	Annotations map[string]json.RawMessage `json:"annotations"`
}

// DecodeCluster reads a DaskCluster from JSON. Of the annotations it keeps
// those that look like ours and those in keep: others may hold a whole copy of
// the cluster.
func DecodeCluster(data []byte, keep []string) (*Cluster, error) {
	var manifest clusterManifest
	if err := json.Unmarshal(data, &manifest); err != nil {
		return nil, fmt.Errorf("decoding a DaskCluster: %w", err)
	}
	meta, spec := manifest.Metadata, manifest.Spec
	cluster := &Cluster{
		Namespace:   meta.Namespace,
		Name:        meta.Name,
		UID:         meta.UID,
		Deleting:    meta.DeletionTimestamp != nil,
		Annotations: map[string]string{},
		Misplaced: slices.Concat(
			misplaced("metadata.labels", meta.Labels),
			misplaced("spec.scheduler.metadata.annotations", spec.Scheduler.Metadata.Annotations),
			misplaced("spec.scheduler.metadata.labels", spec.Scheduler.Metadata.Labels),
			misplaced("spec.worker.metadata.annotations", spec.Worker.Metadata.Annotations),
			misplaced("spec.worker.metadata.labels", spec.Worker.Metadata.Labels),
		),
	}
	for key, value := range meta.Annotations {
		if Ours(key) || slices.Contains(keep, key) {
			cluster.Annotations[key] = value
		}
	}
	// A field of the wrong type is skipped and the rest is still read. The
	// operator could not start such a pod, so there is nothing to misjudge.
	var pod corev1.PodSpec
	_ = json.Unmarshal(spec.Scheduler.Spec, &pod)
	cluster.Scheduler = scheduler.Inspect(pod)
	return cluster, nil
}

// SameInput reports whether two versions of a cluster differ in nothing that
// the controller reads.
func (c *Cluster) SameInput(other *Cluster) bool {
	return reflect.DeepEqual(c.input(), other.input())
}

func (c *Cluster) input() Cluster {
	input := *c
	input.Annotations = maps.Clone(c.Annotations)
	for _, key := range OutputKeys() {
		delete(input.Annotations, key)
	}
	return input
}

// Ours reports whether key is under our prefix, in any letter case.
func Ours(key string) bool {
	return len(key) >= len(Prefix) && strings.EqualFold(key[:len(Prefix)], Prefix)
}

func misplaced[V any](field string, entries map[string]V) []Misplaced {
	var found []Misplaced
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if Ours(key) {
			found = append(found, Misplaced{Key: key, Field: field})
		}
	}
	return found
}
