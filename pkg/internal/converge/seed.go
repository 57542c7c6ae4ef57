package converge

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/dask-ingress/dask-ingress/pkg/internal/kube"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// seed creates the seeds, with no right but create.
//
// We cannot read them, so "already exists" does not say whose a seed is. The
// first seed settles that: its name is unique to the anchor, and it is made
// only after dry runs have shown the other names to be free.
func (p *Pass) seed(ctx context.Context) error {
	seeds := p.desired.Seeds
	if len(seeds) == 0 {
		return nil
	}
	for i, seed := range seeds {
		err := p.sendSeed(ctx, seed, true)
		if apierrors.IsAlreadyExists(err) {
			if i == 0 {
				break
			}
			return p.inTheWay(refOf(seed).describe(seed.Kind))
		}
		if err != nil {
			return err
		}
	}
	for _, seed := range seeds {
		if err := p.sendSeed(ctx, seed, false); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	return nil
}

func (p *Pass) sendSeed(ctx context.Context, seed platform.Object, dryRun bool) error {
	d, err := p.draft(seed, *p.subject.Anchor, &p.desired)
	if err != nil {
		return err
	}
	in := kube.Collection{
		GroupVersionResource: seed.Kind.GroupResource().WithVersion(seed.Kind.Versions[0]),
		Namespace:            d.Namespace,
	}
	body := []byte(encode(d.object.Object))
	if dryRun {
		err = p.engine.client.TryCreate(ctx, in, body)
	} else {
		_, err = p.engine.client.Create(ctx, in, body)
	}
	return kube.Explain(err, "create "+d.describe(d.kind))
}
