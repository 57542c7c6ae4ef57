package converge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/internal/kube"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

const (
	// ReasonObjectInTheWay means that an object that is not ours has the name that we
	// need. Delete or rename it, and the refusal clears within seconds.
	ReasonObjectInTheWay exposure.Reason = "ObjectInTheWay"
	// ReasonObjectTerminating means that an earlier object of the same name is being
	// deleted. It clears when that object's finalizers are done.
	ReasonObjectTerminating exposure.Reason = "ObjectTerminating"
)

// lookAgain is how often a foreign object is checked on. It lacks our label,
// so no watch says when it goes.
const lookAgain = 3 * time.Second

// errNotIssued holds a write back. It is not reported: the caller knows the certificates better.
var errNotIssued = errors.New("the certificates are not issued yet")

func rank(role platform.Role) int {
	switch role {
	case platform.RoleCertificate:
		return 0
	case platform.RoleProtection:
		return 1
	case platform.RoleRoute:
		return 3
	default:
		return 2
	}
}

// Write creates and repairs the desired objects in the order of their roles.
// A failure holds up nothing else, except that no route is written without all
// that it depends on, and that a refusal ends the pass. The subject must have an anchor.
func (p *Pass) Write(ctx context.Context, desired Desired) error {
	desired.Objects = slices.SortedStableFunc(slices.Values(desired.Objects), func(a, b Object) int {
		return cmp.Compare(rank(a.Role), rank(b.Role))
	})
	p.desired = desired
	if err := p.prepare(ctx); err != nil {
		return err
	}

	var problems []error
	backed, routed := true, true
	for _, object := range desired.Objects {
		route, inPlace := object.Role == platform.RoleRoute, false
		if backed || !route {
			err := p.ensure(ctx, object)
			if problem := exposure.ProblemOf(err); problem != nil && problem.Status == exposure.Refused {
				return err
			}
			if inPlace = err == nil; !errors.Is(err, errNotIssued) {
				problems = append(problems, err)
			}
		}
		if !inPlace && !object.Independent {
			backed, routed = backed && route, false
		}
	}
	p.routed = routed
	return errors.Join(append(problems, p.contested())...)
}

// Routed reports whether Write left every desired route in place and up to date.
func (p *Pass) Routed() bool { return p.routed }

// prepare does what must succeed before anything is written.
func (p *Pass) prepare(ctx context.Context) error {
	missingCertificate := false
	for _, object := range p.desired.Objects {
		ref := refOf(object.Object)
		if live := p.find(ref); live != nil && p.owns(live) {
			continue
		}
		missingCertificate = missingCertificate || object.Role == platform.RoleCertificate
		mirror := p.engine.mirror(object.Kind, ref.Namespace)
		if !p.subject.Blocked || mirror.Ready(ctx) != nil {
			continue
		}
		live, err := mirror.Fetch(ctx, ref.key())
		if err != nil {
			return err
		}
		if err := p.checkOurs(live); err != nil {
			return err
		}
	}
	if missingCertificate {
		return p.seed(ctx)
	}
	return nil
}

// checkOurs refuses to go on if live exists and is not ours.
func (p *Pass) checkOurs(live *Live) error {
	if live == nil || p.owns(live) || (live.stamped() && live.subject == p.subject.Key) {
		return nil
	}
	return p.inTheWay(live.describe(*live.kind))
}

func (p *Pass) inTheWay(object string) error {
	p.RetryIn(lookAgain)
	return exposure.Refuse(ReasonObjectInTheWay,
		"%s already exists and was not made for this cluster; delete or rename it, and the cluster will be exposed", object)
}

func (p *Pass) ensure(ctx context.Context, object Object) error {
	mirror := p.engine.mirror(object.Kind, object.Body.GetNamespace())
	if err := mirror.Ready(ctx); err != nil {
		return err
	}
	owner, err := p.owner(ctx, object.Tracker)
	if err != nil {
		return err
	}
	d, err := p.draft(object.Object, owner, &p.desired)
	if err != nil {
		return err
	}
	live := mirror.Get(d.key())
	if object.AfterCertificates && (live == nil || live.stamp.Hash != d.stamp.Hash) && !p.desired.Issued() {
		return errNotIssued
	}
	err = p.reconcile(ctx, d, live)
	if apierrors.IsAlreadyExists(err) {
		// It is foreign, or has lost our label, or the watch is behind.
		if live, err = mirror.Fetch(ctx, d.key()); err == nil {
			err = p.reconcile(ctx, d, live)
		}
	}
	return err
}

func (p *Pass) reconcile(ctx context.Context, d *draft, live *Live) error {
	if err := p.checkOurs(live); err != nil {
		return err
	}
	p.replace(d.Ref, live)
	// What a former life left is never inherited: it may hold that life's trust.
	if live != nil && (!p.owns(live) || (live.stamped() && live.stamp.Immutable != d.stamp.Immutable)) {
		if err := p.delete(ctx, live); err != nil {
			return err
		}
		live = p.find(d.Ref)
	}
	if live == nil {
		return p.send(ctx, d, nil, []byte(encode(d.object.Object)))
	}
	if live.terminating {
		return terminating(live)
	}
	return p.repair(ctx, d, live)
}

func terminating(live *Live) error {
	return exposure.Wait(ReasonObjectTerminating,
		"%s is being deleted, and will be made again once it has gone; if this lasts, check its finalizers",
		live.describe(*live.kind))
}

func (p *Pass) repair(ctx context.Context, d *draft, live *Live) error {
	m := p.recall(d.Ref, d.kind)
	known := m.hash == d.stamp.Hash
	if known && m.checked == live.resourceVersion {
		return nil
	}
	have, err := parse(live.data)
	if err != nil {
		return err
	}
	digest := d.digest(have)
	if (known && digest == m.digest) || (!known && d.explains(have, live.edited)) {
		m.hash, m.digest, m.checked = d.stamp.Hash, digest, live.resourceVersion
		return nil
	}
	return p.send(ctx, d, live, []byte(encode(d.over(have, live.stamp).Object)))
}

// send creates the object, or updates live, and remembers the server's reply.
func (p *Pass) send(ctx context.Context, d *draft, live *Live, body []byte) error {
	m := p.recall(d.Ref, d.kind)
	drifted := m.hash == d.stamp.Hash || (live != nil && live.stamp.Hash == d.stamp.Hash)
	if m.hash == d.stamp.Hash && !m.mayRepair(p.engine.options.Clock.Now()) {
		p.failed = append(p.failed, d.Ref)
		return m.contested()
	}
	mirror := p.engine.mirror(d.kind, d.Namespace)
	collection, err := collectionOf(mirror, d.Namespace)
	if err != nil {
		return err
	}
	var reply []byte
	verb := "create"
	if live == nil {
		reply, err = p.engine.client.Create(ctx, collection, body)
	} else {
		verb = "update"
		reply, err = p.engine.client.Update(ctx, collection, d.Name, body)
	}
	if err != nil {
		m.unsure = m.unsure || kube.Uncertain(err)
		if !apierrors.IsAlreadyExists(err) && !apierrors.IsConflict(err) {
			m.hash = "" // Back-off paces the retries, and they are no sign of a fight.
			if drifted {
				p.failed = append(p.failed, d.Ref)
			}
		}
		return kube.Explain(err, verb+" "+d.describe(d.kind))
	}
	logWrite(ctx, verb, d.Ref)

	if live, err = mirror.Put(reply); err != nil {
		return err
	}
	p.replace(d.Ref, live)
	have, err := parse(live.data)
	if err != nil {
		return err
	}
	m.hash, m.digest, m.checked = d.stamp.Hash, d.digest(have), live.resourceVersion
	return nil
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
