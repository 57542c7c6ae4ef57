package converge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/dask-ingress/dask-ingress/pkg/internal/kube"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// Retention says what a prune spares.
type Retention struct {
	// Keep is asked about each object of the subject's present life.
	Keep func(*Live) bool
	// Trackers keeps those trackers too that own nothing we can see.
	Trackers bool
	// AllButRoutes is for when there may be routes that cannot be seen.
	AllButRoutes bool
}

// Prune deletes what is not retained: routes first, and the rest only once
// those are gone. Whatever retention says, it deletes what a former life left,
// and any route whose protection is known to be missing or broken.
func (p *Pass) Prune(ctx context.Context, retain Retention) error {
	var routes, rest []*Live
	for _, live := range p.live {
		kept := p.owns(live) && retain.Keep(live)
		switch {
		case live.Role == platform.RoleRoute && (!kept || p.unguarded(ctx, live)):
			routes = append(routes, live)
		case !kept:
			rest = append(rest, live)
		}
	}
	slices.SortStableFunc(rest, func(a, b *Live) int { return cmp.Compare(rank(b.Role), rank(a.Role)) })
	doomed := slices.Concat(routes, rest)
	trackers := slices.DeleteFunc(slices.Clone(p.trackers), func(tracker *Live) bool {
		if tracker.tracker.Cluster.UID == p.subject.UID && (retain.Trackers || (p.routed && p.needs(tracker))) {
			return true
		}
		return slices.ContainsFunc(p.live, func(live *Live) bool {
			return p.trackerOf(live) == tracker && !slices.Contains(doomed, live)
		})
	})

	if retain.AllButRoutes || p.doubt != nil {
		return errors.Join(p.deleteAll(ctx, routes, nil), p.doubt)
	}
	if err := p.deleteAll(ctx, routes, trackers); err != nil {
		return err
	}
	// A finalizer may hold a route, which then still lets traffic in.
	if slices.ContainsFunc(routes, func(route *Live) bool {
		left := p.find(route.Ref)
		return left != nil && left.terminating
	}) {
		return nil
	}
	return errors.Join(p.deleteAll(ctx, rest, trackers), p.deleteAll(ctx, trackers, nil))
}

// Postponed reports whether live belongs to a tracker that Write was told to leave alone.
func (p *Pass) Postponed(live *Live) bool {
	return p.postponed(p.trackerOf(live))
}

func (p *Pass) unguarded(ctx context.Context, route *Live) bool {
	return slices.ContainsFunc(route.stamp.Guards, func(guard Ref) bool {
		if slices.Contains(p.failed, guard) {
			return true
		}
		if live := p.find(guard); live != nil {
			return live.terminating
		}
		// Not seeing a guard proves nothing unless its kind can be seen.
		mirror := p.engine.mirrorOf(guard)
		return mirror != nil && mirror.Ready(ctx) == nil && !p.ownsCached(mirror.Get(guard.key()))
	})
}

func (p *Pass) ownsCached(live *Live) bool {
	return live != nil && p.owns(live)
}

// deleteAll needs no right on an object whose tracker is about to go.
func (p *Pass) deleteAll(ctx context.Context, objects, doomedTrackers []*Live) error {
	var problems []error
	for _, live := range objects {
		err := p.delete(ctx, live)
		if kube.Denied(err) && slices.Contains(doomedTrackers, p.trackerOf(live)) {
			continue
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

func (p *Pass) delete(ctx context.Context, live *Live) error {
	mirror := p.engine.mirror(*live.kind, live.Namespace)
	collection, served := mirror.Collection(live.Namespace)
	if live.terminating || !served {
		return nil
	}
	// Our own deletion is no attack on the object, so its return is no repair.
	m := p.recall(live.Ref, *live.kind)
	m.hash = ""
	reply, err := p.engine.client.Delete(ctx, collection, live.Name, metav1.Preconditions{UID: &live.uid})
	if err != nil && !apierrors.IsNotFound(err) {
		// A conflict suggests that another object has the name by now, but does not prove it.
		m.unsure = m.unsure || kube.Uncertain(err) || apierrors.IsConflict(err)
		return kube.Explain(err, "delete "+live.describe(*live.kind))
	}
	logWrite(ctx, "delete", live.Ref)

	var left metav1.PartialObjectMetadata
	if json.Unmarshal(reply, &left) == nil && len(left.Finalizers) > 0 {
		held, err := mirror.Put(reply)
		if err == nil {
			p.replace(live.Ref, held)
		}
		return err
	}
	mirror.Forget(live.key(), live)
	p.replace(live.Ref, nil)
	return nil
}
