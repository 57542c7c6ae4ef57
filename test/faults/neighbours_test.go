package faults_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

var _ = Describe("Bad neighbours", func() {
	It("bounds its writes while another controller rewrites the route, and says so", func(ctx SpecContext) {
		namespace := newNamespace(ctx, nil)
		controller := start(ctx, harness.ControllerOptions{Config: onIngress})
		dask := create(ctx, namespace, "etl")
		awaitStatus(ctx, dask, beReady())
		host := must(ingressOf(ctx, dask)).Spec.Rules[0].Host

		began := time.Now()
		rival := must(cluster.Go("rival", func(ctx context.Context) error { return rewriteRoutes(ctx, namespace) }))
		awaitStatus(ctx, dask, bePending("Contested", "etl-dashboard"))
		Consistently(ctx, func(g Gomega) {
			g.Expect(cluster.Status(ctx, dask)).To(HaveField("Reason", "Contested"))
			// Ten repairs at once, then one in five seconds.
			g.Expect(must(controller.Requests()).Count("update", "ingresses")).To(BeNumerically("<=", 11+time.Since(began)/(5*time.Second)))
		}).Should(Succeed())

		Expect(rival.Stop()).To(Succeed())
		awaitStatus(ctx, dask, beReady())
		Expect(ingressOf(ctx, dask)).To(HaveField("Spec.Rules", ConsistOf(HaveField("Host", host))))
	})

	It("serves another tenant ahead of the backlog of one who flaps annotations", func(ctx SpecContext) {
		const flappers = 100
		noisy, quiet := newNamespace(ctx, nil), newNamespace(ctx, nil)
		proxy := startProxy(nil)
		controller := start(ctx, harness.ControllerOptions{Config: onIngress, Identity: proxy.Identity})
		var clusters []client.Object
		for i := range flappers {
			clusters = append(clusters, create(ctx, noisy, fmt.Sprint("c", i)))
		}
		for _, dask := range clusters {
			awaitStatus(ctx, dask, beReady())
		}
		queued := func() float64 { return must(controller.Metrics(ctx)).Sum("workqueue_depth") }

		// Holding the writes builds the backlog that a fast tenant would, and makes this a test of order, not of speed.
		var mu sync.Mutex
		var order []string
		held := make(chan struct{})
		release := sync.OnceFunc(func() { close(held) })
		DeferCleanup(release)
		proxy.SetHook(func(request harness.Request) harness.Fault {
			if request.IsWrite() && request.Resource == "ingresses" {
				<-held
				mu.Lock()
				defer mu.Unlock()
				order = append(order, request.Namespace)
			}
			return harness.Fault{}
		})
		for range 40 {
			for _, enabled := range []string{"false", "true"} {
				Expect(cluster.Annotate(ctx, clusters[0], "enabled", enabled)).To(Succeed())
			}
		}
		for _, dask := range clusters {
			Expect(cluster.Annotate(ctx, dask, "enabled", "false")).To(Succeed())
		}
		patient := create(ctx, quiet, "etl")
		Eventually(ctx, queued).Should(BeNumerically(">=", flappers-16+1))

		release()
		awaitStatus(ctx, patient, beReady())
		for _, dask := range clusters {
			awaitStatus(ctx, dask, BeZero())
		}
		mu.Lock()
		defer mu.Unlock()
		Expect(slices.Index(order, quiet)).To(BeNumerically("<", flappers*3/4), "it came last, and is not served last")
	})
})

// rewriteRoutes changes the host of each Ingress in namespace as soon as it is anything else.
func rewriteRoutes(ctx context.Context, namespace string) error {
	routes, err := cluster.Client.Watch(ctx, &networkingv1.IngressList{},
		&client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	if err != nil {
		return err
	}
	defer routes.Stop()
	for event := range routes.ResultChan() {
		route, ok := event.Object.(*networkingv1.Ingress)
		if ok && event.Type != watch.Deleted && route.Spec.Rules[0].Host != "rival.test" {
			route.Spec.Rules[0].Host = "rival.test"
			_ = cluster.Client.Update(ctx, route) // After a conflict comes another event.
		}
	}
	return nil
}
