package faults_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

var _ = Describe("Trouble around the controller", func() {
	It("deletes nothing when the API server restarts, and goes on working", func(ctx SpecContext) {
		controller := start(ctx, harness.ControllerOptions{Config: onIngress})
		namespace := newNamespace(ctx, nil)
		before := create(ctx, namespace, "before")
		awaitStatus(ctx, before, beReady())
		route := must(ingressOf(ctx, before))

		Expect(cluster.RestartAPIServer(ctx)).To(Succeed())
		Expect(cluster.RestartControllerManager(ctx)).To(Succeed())

		awaitStatus(ctx, create(ctx, namespace, "after"), beReady())
		Expect(ingressOf(ctx, before)).To(HaveField("ResourceVersion", route.ResourceVersion))
		Expect(cluster.Status(ctx, before)).To(beReady())
		Expect(controller.Ready(ctx)).To(Succeed())

		By("still hearing of drift")
		Expect(cluster.Client.Delete(ctx, route)).To(Succeed())
		Eventually(ctx, ingressOf).WithArguments(before).Should(HaveField("UID", Not(Equal(route.UID))))
	})

	It("switches no platform while discovery fails for one group, also across a restart", func(ctx SpecContext) {
		router := must(cluster.StartRouter("apps.test"))
		DeferCleanup(router.Stop)
		proxy := startProxy(nil)
		options := harness.ControllerOptions{Config: "domain: dask.test", Identity: proxy.Identity}
		controller := start(ctx, options)
		namespace := newNamespace(ctx, nil)
		old := create(ctx, namespace, "old")
		awaitStatus(ctx, old, And(beReady(), HaveField("Platform", "openshift")))

		var failures atomic.Int32
		proxy.SetHook(func(request harness.Request) harness.Fault {
			if request.Path != "/apis" {
				return harness.Fault{}
			}
			failures.Add(1)
			return harness.Fault{Rewrite: markStale("route.openshift.io")}
		})
		Eventually(ctx, failures.Load).Should(BeNumerically(">", 4))
		awaitStatus(ctx, create(ctx, namespace, "during"), And(beReady(), HaveField("Platform", "openshift")))

		By("restarting, so that nothing is known of the group")
		Expect(controller.Stop()).To(Succeed())
		start(ctx, options)
		fresh := create(ctx, namespace, "fresh")
		for _, dask := range []client.Object{old, fresh} {
			awaitStatus(ctx, dask, bePending("DiscoveryFailed", "routes.route.openshift.io"))
		}
		routes, ingresses := listOf(walkedOpenShift().route), &networkingv1.IngressList{}
		Expect(cluster.Client.List(ctx, routes, client.InNamespace(namespace))).To(Succeed())
		Expect(cluster.Client.List(ctx, ingresses, client.InNamespace(namespace))).To(Succeed())
		Expect(routes.Items).To(HaveLen(2))
		Expect(ingresses.Items).To(BeEmpty())
		Expect(cluster.Status(ctx, old)).To(And(HaveField("Platform", "openshift"), HaveField("DashboardURL", HavePrefix("https://old-"))))

		proxy.SetHook(nil)
		for _, dask := range []client.Object{old, fresh} {
			awaitStatus(ctx, dask, And(beReady(), HaveField("Platform", "openshift")))
		}
	})

	It("believes no API gone while the API server says that it is still starting", func(ctx SpecContext) {
		proxy := startProxy(nil)
		start(ctx, harness.ControllerOptions{Config: onIngress, Identity: proxy.Identity})
		dask := create(ctx, newNamespace(ctx, nil), "etl")
		awaitStatus(ctx, dask, beReady())
		route := must(ingressOf(ctx, dask))

		var asked atomic.Int32
		proxy.SetHook(func(request harness.Request) harness.Fault {
			switch request.Path {
			case "/readyz":
				asked.Add(1)
				return harness.Fault{Status: http.StatusInternalServerError}
			case "/apis":
				return harness.Fault{Rewrite: func(body []byte) []byte {
					return bytes.ReplaceAll(body, []byte(`"daskclusters"`), []byte(`"notlistedyet"`))
				}}
			}
			return harness.Fault{}
		})
		Eventually(ctx, asked.Load).Should(BeNumerically(">", 4))
		Expect(ingressOf(ctx, dask)).To(HaveField("UID", route.UID))
	})

	It("says so when it cannot delete the route of a cluster that opts out", func(ctx SpecContext) {
		proxy := startProxy(func(request harness.Request) harness.Fault {
			if request.Verb == "delete" {
				return harness.Fault{Status: http.StatusInternalServerError}
			}
			return harness.Fault{}
		})
		start(ctx, harness.ControllerOptions{Config: onIngress, Identity: proxy.Identity})
		dask := create(ctx, newNamespace(ctx, nil), "etl")
		awaitStatus(ctx, dask, beReady())

		Expect(cluster.Annotate(ctx, dask, "enabled", "false")).To(Succeed())
		awaitStatus(ctx, dask, bePending("APIUnavailable", "delete the Ingress"))

		proxy.SetHook(nil)
		awaitStatus(ctx, dask, BeZero())
		Expect(ingressOf(ctx, dask)).Error().To(MatchError(ContainSubstring("not found")))
	})

	It("makes nothing in a Terminating namespace, and does not try in a loop", func(ctx SpecContext) {
		namespace := newNamespace(ctx, nil)
		// The namespace controller would empty it at once, so the cluster is held by a finalizer.
		dask := create(ctx, namespace, "etl", func(d *harness.DaskCluster) { d.Finalizers = []string{"example.org/hold"} })
		DeferCleanup(func(ctx SpecContext) error {
			return cluster.Client.Patch(ctx, dask, client.RawPatch(client.Merge.Type(), []byte(`{"metadata":{"finalizers":null}}`)))
		})
		Expect(cluster.Client.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})).To(Succeed())

		controller := start(ctx, harness.ControllerOptions{Config: onIngress})
		awaitStatus(ctx, create(ctx, newNamespace(ctx, nil), "other"), beReady())
		Consistently(ctx, func() (harness.Requests, error) {
			writes, err := writesOf(controller)()
			return writes.Where(func(r harness.Request) bool { return r.Namespace == namespace }), err
		}).Should(Or(BeEmpty(), ConsistOf(HaveField("Resource", "daskclusters"))))
	})
})

// markStale edits aggregated discovery as the API server does when a group's server is down.
func markStale(group string) func([]byte) []byte {
	return func(body []byte) []byte {
		defer GinkgoRecover()
		var list apidiscoveryv2.APIGroupDiscoveryList
		Expect(json.Unmarshal(body, &list)).To(Succeed())
		for _, item := range list.Items {
			if item.Name == group {
				item.Versions[0].Freshness, item.Versions[0].Resources = apidiscoveryv2.DiscoveryFreshnessStale, nil
			}
		}
		return must(json.Marshal(list))
	}
}
