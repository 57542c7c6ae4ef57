package behaviour_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

var _ = Describe("A cluster's life", func() {
	for _, p := range platforms() {
		Context("on "+p.name, Ordered, ContinueOnFailure, func() { describeLife(p) })
	}
})

func describeLife(p platform) {
	var c controller
	BeforeAll(func(ctx SpecContext) { c = full.run(ctx, config(p.settings)) })

	It("is Pending with its URL until the scheduler is up, and then Ready with one Event", func(ctx SpecContext) {
		t := full.submit(ctx, harness.NewDaskCluster(full.namespace(ctx), "etl", harness.Enabled())).start(ctx, harness.Endpoints{NotReady: true})
		url := p.url(t.host())
		t.becomes(ctx, pending("SchedulerNotReady"), withURL(url), on(p.name))
		Expect(t.made(ctx, p.route)).To(HaveLen(1))

		t.setEndpoints(ctx, harness.Endpoints{})
		t.becomes(ctx, Equal(harness.Status{Status: "Ready", DashboardURL: url, Platform: p.name}))
		Eventually(ctx, t.events).Should(HaveExactElements(And(HaveField("Type", "Normal"), HaveField("Note", mentions(url, "no sign-in")))))
	})

	It("keeps its route and says so while the scheduler restarts, with one Event for each change", func(ctx SpecContext) {
		t := full.expose(ctx)
		t.settles(ctx)
		route := t.the(ctx, p.route)

		t.setEndpoints(ctx, harness.Endpoints{NotReady: true})
		t.becomes(ctx, pending("SchedulerNotReady"), withURL(p.url(t.host())))
		t.setEndpoints(ctx, harness.Endpoints{})
		t.becomes(ctx, ready())
		Expect(t.made(ctx, p.route)).To(ConsistOf(theSameAs(route)))
		Eventually(ctx, t.events).Should(HaveExactElements(
			HaveField("Reason", "Ready"), HaveField("Reason", "SchedulerNotReady"), HaveField("Reason", "Ready")))
	})

	It("routes its host to the dashboard's port alone, through objects that the Service owns", func(ctx SpecContext) {
		t := full.expose(ctx)
		t.becomes(ctx, ready())
		Expect(t.made(ctx, routeKinds()...)).To(ConsistOf(And(at(p.hostAt, t.host()), at(p.serviceAt, t.service.Name), at(p.portAt, p.port))))
		// A tracker would fail this too: this cluster needs none.
		Expect(t.made(ctx, allKinds()...)).To(HaveEach(And(
			ownedBy(t.service), HaveField("GetLabels()", Not(HaveKeyWithValue("dask.org/component", "scheduler"))))))
	})

	It("moves to the host that its user asks for, and back", func(ctx SpecContext) {
		t := full.expose(ctx)
		t.becomes(ctx, ready())

		t.set(ctx, "host", t.hostNamed("mine"))
		t.becomes(ctx, ready(), withURL(p.url(t.hostNamed("mine"))))
		Eventually(ctx, t.objects(p.route)).Should(ConsistOf(at(p.hostAt, t.hostNamed("mine"))))
		Expect(t.made(ctx, p.route, istioGateways)).NotTo(ContainElement(at(".spec", ContainSubstring(t.host()))))

		t.unset(ctx, "host")
		t.becomes(ctx, ready(), withURL(p.url(t.host())))
		Eventually(ctx, t.objects(p.route)).Should(ConsistOf(at(p.hostAt, t.host())))
	})

	DescribeTable("has its route repaired", func(ctx SpecContext, patch string) {
		t := full.expose(ctx)
		t.becomes(ctx, ready())
		route := t.the(ctx, p.route)
		spec := field(route, ".spec")

		Expect(full.patch(ctx, route, patch)).NotTo(at(".spec", spec))
		Eventually(ctx, t.objects(p.route)).Should(ConsistOf(at(".spec", spec)))
		t.becomes(ctx, ready())
	},
		Entry("when someone changes a field", p.change),
		Entry("when someone adds a field", p.addition),
	)

	It("gets its route back when someone deletes it", func(ctx SpecContext) {
		t := full.expose(ctx)
		t.becomes(ctx, ready())
		route := t.the(ctx, p.route)

		full.remove(ctx, route)
		Eventually(ctx, t.objects(p.route)).Should(ConsistOf(And(Not(theSameAs(route)), at(".spec", field(route, ".spec")))))
		t.becomes(ctx, ready())
	})

	DescribeTable("still knows its route, and can withdraw it,", func(ctx SpecContext, patch string) {
		t := full.expose(ctx)
		t.becomes(ctx, ready())
		route := t.the(ctx, p.route)

		full.patch(ctx, route, patch)
		Eventually(ctx, t.objects(p.route)).Should(ConsistOf(And(theSameAs(route), HaveField("GetLabels()", route.GetLabels()))))
		t.unset(ctx, "enabled")
		Eventually(ctx, full.list).WithArguments(p.route, inNamespace(t.namespace)).Should(BeEmpty())
	},
		Entry("after someone has wiped its labels", `{"metadata": {"labels": null}}`),
		Entry("after someone has wiped its annotations", `{"metadata": {"annotations": null}}`),
	)

	It("leaves another controller's labels and annotations on its route, even through a repair", func(ctx SpecContext) {
		t := full.expose(ctx)
		t.settles(ctx)
		route := t.the(ctx, p.route)
		c.catchUp(ctx)

		log := c.fromNow()
		full.patch(ctx, route, `{"metadata": {"labels": {"example.com/seen": "yes"}, "annotations": {"field.cattle.io/publicEndpoints": "[]"}}}`)
		c.staysQuiet(ctx, log)

		full.patch(ctx, route, p.addition)
		Eventually(ctx, t.objects(p.route)).Should(ConsistOf(And(
			at(".spec", field(route, ".spec")),
			HaveField("GetLabels()", HaveKeyWithValue("example.com/seen", "yes")),
			annotated(HaveKeyWithValue("field.cattle.io/publicEndpoints", "[]")),
		)))
	})

	It("is withdrawn by a bad annotation, and comes back when that is corrected", func(ctx SpecContext) {
		t := full.expose(ctx)
		t.becomes(ctx, ready())

		t.set(ctx, "dashboard-port", "nowhere")
		t.becomes(ctx, refused("NoDashboardPort", "nowhere"))
		Expect(t.made(ctx, routeKinds()...)).To(BeEmpty())

		t.unset(ctx, "dashboard-port")
		t.becomes(ctx, ready(), withURL(p.url(t.host())))
	})

	It("leaves nothing behind when it opts out, though the Service keeps its copy of the annotation", func(ctx SpecContext) {
		t := full.expose(ctx)
		t.becomes(ctx, ready())
		Expect(t.service.Annotations).To(HaveKeyWithValue(harness.Prefix+"enabled", "true"))

		t.unset(ctx, "enabled")
		t.becomes(ctx, unexposed())
		Expect(full.current(ctx, t.dask)).To(annotated(Not(HaveKey(HavePrefix(harness.Prefix)))))
		Eventually(ctx, t.objects(allKinds()...)).Should(BeEmpty())
	})

	It("leaves nothing behind when it is deleted", func(ctx SpecContext) {
		t := full.expose(ctx)
		t.becomes(ctx, ready())

		t.remove(ctx)
		Eventually(ctx, t.objects(allKinds()...)).Should(BeEmpty())
	})
}
