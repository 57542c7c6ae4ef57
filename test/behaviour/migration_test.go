package behaviour_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var _ = Describe("A change of platform", func() {
	It("by the admin keeps the old route until the new one works, also across a restart", func(ctx SpecContext) {
		c := full.run(ctx, config(onIngress))
		t := full.expose(ctx)
		url := t.becomes(ctx, ready()).DashboardURL
		old := t.the(ctx, ingresses)
		c.stop()

		for range 2 {
			c.stop()
			c = full.run(ctx, config(onSilentGateway))
			t.becomes(ctx, pending("RouteNotAdmitted", "ingress", "gateway-api"), on("ingress"), withURL(url))
			c.catchUp(ctx)
			Expect(t.made(ctx, ingresses)).To(ConsistOf(theSameAs(old)))
		}

		answerHTTPRoute(ctx, t)
		t.becomes(ctx, ready(), on("gateway-api"), withURL(url))
		Eventually(ctx, t.objects(routeKinds()...)).Should(ConsistOf(at(".kind", "HTTPRoute")))
	})

	Context("through a profile", Ordered, ContinueOnFailure, func() {
		var (
			c     controller
			log   requestLog
			moved []*tenant
		)
		next := func(i int) platform { return platforms()[(i+1)%len(platforms())] }
		BeforeAll(func(ctx SpecContext) {
			byName := profilePerPlatform()
			byName["silent"] = onSilentGateway
			byName["nowhere"] = "platform: gateway-api, gatewayAPI: {parentRefs: [{namespace: infra, name: nowhere}]}"
			byName["mesh"] = onMesh
			byName["istio-auth"] = join(onIstio, forwardAuth)
			byName["unissued-auth"] = join(onIngress, forwardAuth, "tls: {issuer: {name: absent}}")
			c = full.run(ctx, config(profiles(byName)))

			// Old routes outlast new ones by some seconds, which pass while the other specs run.
			for _, from := range platforms() {
				moved = append(moved, full.expose(ctx, profile(from.name)))
			}
			for _, t := range moved {
				t.becomes(ctx, ready())
			}
			c.catchUp(ctx)
			log = c.fromNow()
			for i, t := range moved {
				t.set(ctx, "profile", next(i).name)
			}
		})

		It("keeps the old route and URL when the new route is rejected, and drops the new on the way back", func(ctx SpecContext) {
			t := full.expose(ctx, profile("openshift"))
			url := t.becomes(ctx, ready()).DashboardURL
			old := t.the(ctx, routes)

			t.set(ctx, "profile", "silent")
			answerHTTPRoute(ctx, t, metav1.Condition{Type: "Accepted", Status: metav1.ConditionFalse, Reason: "UnsupportedValue"})
			t.becomes(ctx, pending("RouteRejected", "UnsupportedValue", "openshift"), on("openshift"), withURL(url))

			t.set(ctx, "profile", "openshift")
			t.becomes(ctx, ready(), withURL(url))
			Eventually(ctx, t.objects(routeKinds()...)).Should(ConsistOf(theSameAs(old)))
		})

		It("keeps the old route when the new one cannot even be written", func(ctx SpecContext) {
			t := full.expose(ctx, profile("ingress"))
			url := t.becomes(ctx, ready()).DashboardURL
			old := t.the(ctx, ingresses)

			t.set(ctx, "profile", "nowhere")
			t.becomes(ctx, pending("ParentMissing", "infra/nowhere"), on("ingress"), withURL(url))
			Expect(t.made(ctx, routeKinds()...)).To(ConsistOf(theSameAs(old)))
		})

		It("removes the old route at once when it is what blocks the new", func(ctx SpecContext) {
			t := full.expose(ctx, profile("openshift"))
			t.becomes(ctx, ready())
			// The Route in front of the mesh is in another namespace, and a router gives a host to the oldest.
			Expect(router.Reject(ctx, "istio-system", "HostAlreadyClaimed", "a route in another namespace holds the host")).To(Succeed())
			DeferCleanup(func(ctx SpecContext) error { return router.Admit(ctx, "istio-system") })

			t.set(ctx, "profile", "mesh")
			Eventually(ctx, full.list).WithArguments(routes, inNamespace(t.namespace)).Should(BeEmpty())
			Expect(router.Admit(ctx, "istio-system")).To(Succeed())
			t.becomes(ctx, ready(), on("istio"))
		})

		It("keeps the old route's guards for as long as the old route", func(ctx SpecContext) {
			t := full.expose(ctx, profile("istio-auth"))
			t.becomes(ctx, ready())
			before := t.made(ctx, virtualServices, istioGateways, istioPolicies, trackers)

			t.set(ctx, "profile", "unissued-auth")
			t.becomes(ctx, pending("CertificateNotReady"), on("istio"))
			c.catchUp(ctx)
			Expect(t.made(ctx, virtualServices, istioGateways, istioPolicies, trackers)).To(Equal(before))

			t.unset(ctx, "enabled")
			Eventually(ctx, t.objects(allKinds()...)).Should(BeEmpty())
		})

		for i, from := range platforms() {
			to := next(i)
			It("from "+from.name+" to "+to.name+" makes the new route before it removes the old", func(ctx SpecContext) {
				t := moved[i]
				t.becomes(ctx, ready(), on(to.name), withURL(to.url(t.host())))
				Eventually(ctx, t.objects(allKinds()...)).Should(HaveEach(HaveField("GetLabels()", HaveKeyWithValue("ingress.dask.org/platform", to.name))))
				Expect(log.in(t.namespace).order(from.route, to.route)).To(HaveExactElements("create "+to.route.resource, "delete "+from.route.resource))
			})
		}
	})
})
