package converge

import (
	"context"

	"github.com/go-logr/logr"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/internal/kube"
	"github.com/dask-ingress/dask-ingress/pkg/internal/watch"
)

func collectionOf(mirror *watch.Mirror[Live], namespace string) (kube.Collection, error) {
	collection, served := mirror.Collection(namespace)
	if !served {
		return collection, exposure.Wait(exposure.ReasonAPIMissing,
			"the API server does not serve %s; ask an admin to install its CRD", mirror.Source().Kind)
	}
	return collection, nil
}

func logWrite(ctx context.Context, verb string, ref Ref) {
	logr.FromContextOrDiscard(ctx).V(1).Info("Wrote an object", "verb", verb, "resource", ref.Resource, "object", ref.key())
}
