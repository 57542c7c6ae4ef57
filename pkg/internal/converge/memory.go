package converge

import (
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// ReasonContested means that something keeps changing or deleting one of our objects, so
// repairs are spaced out. Find it in the object's managedFields, and stop it.
const ReasonContested exposure.Reason = "Contested"

const (
	// An object gets repairBurst repairs at once, and then one each repairInterval.
	repairBurst    = 10
	repairInterval = 5 * time.Second
	// calm is how long an object must be left alone to count as uncontested.
	calm = 2 * repairInterval
)

// memory is what this process knows about one object beyond its stamp.
type memory struct {
	Ref
	kind platform.Kind
	// hash is that of the draft last found in place, and digest stands for what
	// the server made of it. checked is the last resourceVersion that matched.
	hash, digest, checked string
	// unsure is set while a write may or may not have been stored.
	unsure bool

	repairs        *rate.Limiter
	contestedUntil time.Time
}

func (p *Pass) recall(ref Ref, kind platform.Kind) *memory {
	if i := slices.IndexFunc(p.memories, func(m *memory) bool { return m.Ref == ref }); i >= 0 {
		return p.memories[i]
	}
	p.memories = append(p.memories, &memory{Ref: ref, kind: kind})
	return p.memories[len(p.memories)-1]
}

// mayRepair bounds our side of a fight with another controller.
func (m *memory) mayRepair(now time.Time) bool {
	if m.repairs == nil {
		m.repairs = rate.NewLimiter(rate.Every(repairInterval), repairBurst)
	}
	if m.repairs.AllowN(now, 1) {
		return true
	}
	m.contestedUntil = now.Add(calm)
	return false
}

func (m *memory) contested() error {
	return exposure.Wait(ReasonContested,
		"something keeps changing %s, so it is repaired only every %s; find that writer in the object's managedFields and stop it",
		m.describe(m.kind), repairInterval)
}

// contested reports a fight until it has been over for a while, so that the
// status does not flap with each repair.
func (p *Pass) contested() error {
	now := p.engine.options.Clock.Now()
	for _, m := range p.memories {
		if now.Before(m.contestedUntil) && p.Wants(m.Ref) {
			p.RetryIn(repairInterval)
			return m.contested()
		}
	}
	return nil
}
