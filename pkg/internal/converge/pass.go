package converge

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// Subject is what a set of objects is made for.
type Subject struct {
	Key types.NamespacedName
	// UID is that of its present life, or empty if it is gone.
	UID types.UID
	// Anchor is the Service that owns the objects in the subject's namespace. It is nil if there is none.
	Anchor *metav1.OwnerReference
	// Blocked says that something foreign was in the way last time. The pass then
	// looks before it writes, so that waiting costs no writes.
	Blocked bool
}

// Pass is one round of work on a subject: Begin, perhaps Write, Prune, End.
type Pass struct {
	engine   *Engine
	subject  Subject
	memories []*memory
	trackers []*Live
	// live has the subject's objects, and what its former lives left behind.
	live []*Live
	// doubt is why the outcome of an earlier write is still unknown.
	doubt error

	// What Write was asked for, and how it went.
	desired Desired
	routed  bool
	// failed have drifted, and could not be repaired.
	failed  []Ref
	retryAt time.Time
}

// Begin starts a pass. It first finds out what became of any write whose reply was lost.
func (e *Engine) Begin(ctx context.Context, subject Subject) *Pass {
	p := &Pass{engine: e, subject: subject}
	e.mu.Lock()
	p.memories = e.memories[subject.Key]
	e.mu.Unlock()

	for _, m := range p.memories {
		if m.unsure {
			_, err := e.mirror(m.kind, m.Namespace).Fetch(ctx, m.key())
			m.unsure, p.doubt = err != nil, cmp.Or(p.doubt, err)
		}
	}
	found := e.objects.Find(subject.Key)
	for _, live := range found {
		if live.tracker != nil {
			p.trackers = append(p.trackers, live)
		}
	}
	for _, live := range found {
		if live.tracker == nil && (p.owns(live) || live.stamped()) {
			p.live = append(p.live, live)
		}
	}
	return p
}

// End finishes the pass, and returns how soon another is due, or zero.
func (p *Pass) End() time.Duration {
	p.memories = slices.DeleteFunc(p.memories, func(m *memory) bool {
		return !m.unsure && p.find(m.Ref) == nil && !p.Wants(m.Ref)
	})
	p.engine.mu.Lock()
	defer p.engine.mu.Unlock()
	if len(p.memories) == 0 {
		delete(p.engine.memories, p.subject.Key)
	} else {
		p.engine.memories[p.subject.Key] = p.memories
	}
	if p.retryAt.IsZero() {
		return 0
	}
	return max(p.retryAt.Sub(p.engine.options.Clock.Now()), time.Millisecond)
}

// RetryIn asks for another pass, no later than after delay.
func (p *Pass) RetryIn(delay time.Duration) {
	if at := p.engine.options.Clock.Now().Add(delay); p.retryAt.IsZero() || at.Before(p.retryAt) {
		p.retryAt = at
	}
}

// Has reports whether subject has any object or tracker, of any life.
func (e *Engine) Has(subject types.NamespacedName) bool {
	return slices.ContainsFunc(e.objects.Find(subject), func(live *Live) bool { return live.tracker != nil || live.stamped() })
}

// Routes returns the routes of the subject's present life, oldest first.
func (p *Pass) Routes() []*Live {
	routes := slices.DeleteFunc(slices.Clone(p.live), func(live *Live) bool {
		return live.Role != platform.RoleRoute || live.terminating || !p.owns(live)
	})
	slices.SortFunc(routes, func(a, b *Live) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Platform, b.Platform))
	})
	return routes
}

// Platforms names the platforms that the subject's objects were made for.
func (p *Pass) Platforms() []string {
	var names []string
	for _, live := range p.live {
		if !slices.Contains(names, live.Platform) {
			names = append(names, live.Platform)
		}
	}
	return names
}

// Sure reports whether the outcome of every write is known.
func (p *Pass) Sure() bool {
	return !slices.ContainsFunc(p.memories, func(m *memory) bool { return m.unsure })
}

// Wants reports whether Write was asked for the object.
func (p *Pass) Wants(ref Ref) bool {
	return slices.ContainsFunc(p.desired.Objects, func(object Object) bool { return refOf(object.Object) == ref })
}

// Read implements [platform.Reader] over the subject's objects. After Write, it
// leaves out those that are no longer desired.
func (p *Pass) Read(query platform.Query) ([]json.RawMessage, error) {
	matches := slices.DeleteFunc(slices.Clone(p.live), func(live *Live) bool {
		return !live.kind.Is(query.Kind) || !query.Matches(live.Namespace, live.Name) ||
			!p.owns(live) || (p.desired.Objects != nil && !p.Wants(live.Ref))
	})
	slices.SortFunc(matches, func(a, b *Live) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	found := make([]json.RawMessage, len(matches))
	for i, live := range matches {
		found[i] = live.data
	}
	return found, nil
}

// owns reports whether live belongs to the subject's present life.
func (p *Pass) owns(live *Live) bool {
	if p.subject.Anchor != nil && slices.Contains(live.owners, p.subject.Anchor.UID) {
		return true
	}
	tracker := p.trackerOf(live)
	return tracker != nil && tracker.tracker.Cluster.UID == p.subject.UID
}

func (p *Pass) find(ref Ref) *Live {
	if i := slices.IndexFunc(p.live, func(live *Live) bool { return live.Ref == ref }); i >= 0 {
		return p.live[i]
	}
	return nil
}

// replace records that ref is now live, or gone if that is nil.
func (p *Pass) replace(ref Ref, live *Live) {
	list := &p.live
	if ref.Resource == TrackerKind().String() {
		list = &p.trackers
	}
	*list = slices.DeleteFunc(*list, func(other *Live) bool { return other.Ref == ref })
	if live != nil {
		*list = append(*list, live)
	}
}
