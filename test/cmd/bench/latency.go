package main

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

const (
	latencySamples = 200
	repairSamples  = 20
	// breather lets the writes of one sample finish before the next begins.
	breather = 40 * time.Millisecond
)

// latency measures single clusters on an idle server.
func (b *bench) latency(ctx context.Context) error {
	return b.inWorld(ctx, func(ctx context.Context, w *world) error {
		if _, err := w.startController(ctx); err != nil {
			return err
		}
		if err := w.timeRoutes(ctx); err != nil {
			return err
		}
		return w.timeRepairs(ctx)
	})
}

// timeRoutes takes the controller's and the baseline's samples in turn, so that both meet the same noise.
func (w *world) timeRoutes(ctx context.Context) error {
	services, err := w.sight(ctx, resource("", "services"), func(metav1.Object) bool { return true })
	if err != nil {
		return err
	}
	var bare *bareClient
	var ours, baseline []time.Duration
	for i := range latencySamples {
		took, service, err := w.timeRoute(ctx, services, i)
		if err != nil {
			return err
		}
		ours = append(ours, took)

		if bare == nil {
			script, err := w.recordScript(ctx)
			if err != nil {
				return err
			}
			// Without the label the controller does not see the baseline's routes.
			if bare, err = w.bareClient(script.without(`"app.kubernetes.io/managed-by":"dask-ingress",`)); err != nil {
				return err
			}
		}
		time.Sleep(breather)
		began := time.Now()
		if err := bare.createObjects(ctx, latencySamples+i, service); err != nil {
			return err
		}
		route, err := w.routes.await(ctx, routeKeyOf(latencySamples+i), nil)
		if err != nil {
			return err
		}
		baseline = append(baseline, route.at.Sub(began))
	}
	w.bench.report("Service seen until route seen, median, over a bare create", "%.2fx (%.1f / %.1f ms)",
		float64(median(ours))/float64(median(baseline)), milliseconds(median(ours)), milliseconds(median(baseline)))
	return nil
}

func (w *world) timeRoute(ctx context.Context, services *sightings, i int) (time.Duration, *corev1.Service, error) {
	dask := daskCluster(i)
	if err := w.Client.Create(ctx, dask); err != nil {
		return 0, nil, err
	}
	time.Sleep(breather)
	service, err := w.CreateService(ctx, dask)
	if err != nil {
		return 0, nil, err
	}
	seen, err := services.await(ctx, types.NamespacedName{Namespace: service.Namespace, Name: service.Name}, nil)
	if err != nil {
		return 0, nil, err
	}
	route, err := w.routes.await(ctx, routeKeyOf(i), nil)
	if err != nil {
		return 0, nil, err
	}
	if err := w.SetEndpoints(ctx, service, harness.Endpoints{}); err != nil {
		return 0, nil, err
	}
	_, err = w.ready.await(ctx, keyOf(i), nil)
	return route.at.Sub(seen.at), service, err
}

// timeRepairs deletes some routes and edits others.
func (w *world) timeRepairs(ctx context.Context) error {
	var took []time.Duration
	for i := range repairSamples {
		key := routeKeyOf(i)
		before, err := w.routes.await(ctx, key, nil)
		if err != nil {
			return err
		}
		routes := w.admin.Resource(w.bench.platform.route()).Namespace(key.Namespace)
		began := time.Now()
		if i%2 == 0 {
			err = routes.Delete(ctx, key.Name, metav1.DeleteOptions{})
		} else {
			_, err = routes.Patch(ctx, key.Name, types.MergePatchType, []byte(w.bench.platform.edit), metav1.PatchOptions{})
		}
		if err != nil {
			return err
		}
		after, err := w.routes.await(ctx, key, func(now sighting) bool {
			return now.uid != before.uid || now.generation >= before.generation+2
		})
		if err != nil {
			return err
		}
		took = append(took, after.at.Sub(began))
	}
	w.bench.report("A deleted or edited route is repaired, slowest of 20", "%.0f ms", milliseconds(slices.Max(took)))
	return nil
}

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
