package converge

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/internal/claims"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// Desired is what should exist for a subject.
type Desired struct {
	Objects []Object
	// Seeds are created before the first certificate, and never read or changed.
	// The first has a name that is unique to the subject's anchor.
	Seeds []platform.Object
	// Platform, Addresses and Protections are recorded on the objects.
	Platform    string
	Addresses   []claims.Address
	Protections []string
	// Postponed names trackers that stay as they are, with all that they own.
	Postponed []string
	// Issued reports whether objects that wait for the certificates may be written.
	Issued func() bool
}

// Object is one desired object, with its apiVersion and kind set.
type Object struct {
	platform.Object
	// Tracker is the purpose of the ExposureTracker that owns it, or empty for the anchor.
	Tracker string
	// Independent means that the routes work without it.
	Independent bool
}

// draft is a desired object, marked, owned and ready to be sent.
type draft struct {
	Ref
	kind   platform.Kind
	role   platform.Role
	object *unstructured.Unstructured
	stamp  stamp
}

func (p *Pass) draft(object platform.Object, owner metav1.OwnerReference, desired *Desired) (*draft, error) {
	body, err := toUnstructured(object.Body)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", refOf(object).describe(object.Kind), err)
	}
	d := &draft{Ref: refOf(object), kind: object.Kind, role: object.Role, object: body, stamp: stamp{
		Owner:       owner.UID,
		Immutable:   object.Immutable,
		Labels:      slices.Sorted(maps.Keys(body.GetLabels())),
		Annotations: slices.Sorted(maps.Keys(body.GetAnnotations())),
	}}
	if object.Role == platform.RoleRoute {
		d.stamp.Addresses, d.stamp.Protections = desired.Addresses, desired.Protections
		d.stamp.ClientPort = object.ClientPort
		for _, other := range desired.Objects {
			if other.Role == platform.RoleProtection {
				d.stamp.Guards = append(d.stamp.Guards, refOf(other.Object))
			}
		}
	}

	// Blocking the owner's deletion would hold up a delete, and need a right on its finalizers.
	owner.Controller, owner.BlockOwnerDeletion = ptr.To(true), ptr.To(false)
	body.SetOwnerReferences([]metav1.OwnerReference{owner})
	body.SetLabels(labels.Merge(body.GetLabels(), labels.Set{
		ManagedByLabel: ManagedBy, RoleLabel: string(object.Role), PlatformLabel: desired.Platform,
	}))
	annotations := labels.Merge(body.GetAnnotations(), labels.Set{SubjectAnnotation: p.subject.Key.String()})
	body.SetAnnotations(annotations)

	d.stamp.Hash = exposure.Hash(encode(body.Object), encode(d.stamp))
	annotations[stampAnnotation] = encode(d.stamp)
	body.SetAnnotations(annotations)
	return d, nil
}

// toUnstructured goes through JSON, because Istio's types marshal themselves.
func toUnstructured(body platform.Body) (*unstructured.Unstructured, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	object, err := parse(data)
	if err != nil {
		return nil, err
	}
	delete(object.Object, "status")
	// A Secret never comes back with stringData, so it would always seem to have drifted.
	if text, found, _ := unstructured.NestedStringMap(object.Object, "stringData"); found && object.GetKind() == "Secret" {
		delete(object.Object, "stringData")
		for key, value := range text {
			encoded := base64.StdEncoding.EncodeToString([]byte(value))
			if err := unstructured.SetNestedField(object.Object, encoded, "data", key); err != nil {
				return nil, err
			}
		}
	}
	return object, nil
}

// parse does not ask for a kind, which the items of a list may lack.
func parse(data []byte) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	return object, utiljson.Unmarshal(data, &object.Object)
}

// encode is for values that came from JSON or are plain structs, and so cannot fail.
func encode[T any](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
