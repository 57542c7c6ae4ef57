package converge

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/dask-ingress/dask-ingress/pkg/apis/v1alpha1"
	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/internal/kube"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

const trackerAPIVersion = v1alpha1.Group + "/" + v1alpha1.Version

// TrackerKind is the ExposureTracker.
func TrackerKind() platform.Kind {
	return platform.Kind{
		Group: v1alpha1.Group, Name: v1alpha1.TrackerKind, Resource: v1alpha1.TrackerResource,
		Versions: []string{v1alpha1.Version},
	}
}

// owner returns the anchor, or the tracker for purpose, which it makes if need be.
func (p *Pass) owner(ctx context.Context, purpose string) (metav1.OwnerReference, error) {
	if purpose == "" {
		return *p.subject.Anchor, nil
	}
	key := p.subject.Key
	spec := v1alpha1.ExposureTrackerSpec{
		Cluster: v1alpha1.ClusterReference{Namespace: key.Namespace, Name: key.Name, UID: p.subject.UID},
		Purpose: purpose,
	}
	var tracker *Live
	if i := slices.IndexFunc(p.trackers, func(t *Live) bool { return *t.tracker == spec }); i >= 0 {
		tracker = p.trackers[i]
	} else {
		var err error
		if tracker, err = p.createTracker(ctx, spec); err != nil {
			return metav1.OwnerReference{}, err
		}
	}
	if tracker.terminating {
		return metav1.OwnerReference{}, terminating(tracker)
	}
	return metav1.OwnerReference{APIVersion: trackerAPIVersion, Kind: v1alpha1.TrackerKind, Name: tracker.Name, UID: tracker.uid}, nil
}

func (p *Pass) createTracker(ctx context.Context, spec v1alpha1.ExposureTrackerSpec) (*Live, error) {
	kind := TrackerKind()
	mirror := p.engine.mirror(kind, "")
	if err := mirror.Ready(ctx); err != nil {
		return nil, err
	}
	collection, err := collectionOf(mirror, "")
	if err != nil {
		return nil, err
	}
	cluster := exposure.Cluster{Namespace: spec.Cluster.Namespace, Name: spec.Cluster.Name}
	ref := Ref{Resource: kind.String(), Name: cluster.GlobalName(exposure.Hash(string(spec.Cluster.UID), spec.Purpose))}
	reply, err := p.engine.client.Create(ctx, collection, []byte(encode(v1alpha1.ExposureTracker{
		TypeMeta:   metav1.TypeMeta{APIVersion: trackerAPIVersion, Kind: kind.Name},
		ObjectMeta: metav1.ObjectMeta{Name: ref.Name, Labels: map[string]string{ManagedByLabel: ManagedBy}},
		Spec:       spec,
	})))
	if apierrors.IsAlreadyExists(err) {
		reply, err = p.engine.client.Get(ctx, collection, ref.Name)
	}
	if err != nil {
		return nil, kube.Explain(err, "create "+ref.describe(kind))
	}
	tracker, err := mirror.Put(reply)
	if err != nil {
		return nil, err
	}
	if *tracker.tracker != spec {
		return nil, p.inTheWay(ref.describe(kind))
	}
	logWrite(ctx, "create", ref)
	p.replace(ref, tracker)
	return tracker, nil
}

// trackerOf returns the subject's tracker that owns live, or nil.
func (p *Pass) trackerOf(live *Live) *Live {
	if i := slices.IndexFunc(p.trackers, func(t *Live) bool { return slices.Contains(live.owners, t.uid) }); i >= 0 {
		return p.trackers[i]
	}
	return nil
}

// needs reports whether Write was asked to use or keep tracker.
func (p *Pass) needs(tracker *Live) bool {
	purpose := tracker.tracker.Purpose
	return p.postponed(tracker) || (tracker.tracker.Cluster.UID == p.subject.UID &&
		slices.ContainsFunc(p.desired.Objects, func(object Object) bool { return object.Tracker == purpose }))
}

func (p *Pass) postponed(tracker *Live) bool {
	return tracker != nil && tracker.tracker.Cluster.UID == p.subject.UID &&
		slices.Contains(p.desired.Postponed, tracker.tracker.Purpose)
}
