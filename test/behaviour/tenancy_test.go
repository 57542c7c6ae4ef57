package behaviour_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

var _ = Describe("An admin", func() {
	Context("who serves many teams", Ordered, ContinueOnFailure, func() {
		var c controller
		BeforeAll(func(ctx SpecContext) {
			byName := profilePerPlatform()
			byName["internal"] = "namespaceSelector: {matchLabels: {tier: trusted}}, domain: corp.test"
			c = full.run(ctx, config(onIngress, profiles(byName),
				"annotations: {example.com/owner: platform}", "allowedAnnotations: [example.com/team, example.com/owner]"))
		})

		It("limits a profile to some namespaces, and that holds as their labels change", func(ctx SpecContext) {
			t := full.expose(ctx, profile("internal"))
			t.becomes(ctx, refused("ProfileNotAllowed", "internal"))

			full.labelNamespace(ctx, t.namespace, `{"tier": "trusted"}`)
			t.becomes(ctx, ready(), withURL("http://etl-"+t.namespace+".corp.test/status"), on("ingress"))
			Expect(t.the(ctx, ingresses)).To(annotated(HaveKeyWithValue("example.com/owner", "platform")), "a profile is laid over the top level")

			full.labelNamespace(ctx, t.namespace, `{"tier": null}`)
			t.becomes(ctx, refused("ProfileNotAllowed"))
			Expect(t.made(ctx, ingresses)).To(BeEmpty())
		})

		It("opts in a whole Namespace, where a cluster's own value wins", func(ctx SpecContext) {
			namespace := full.namespace(ctx)
			silent, declining := full.launch(ctx, namespace, "silent"), full.launch(ctx, namespace, "declining", harness.With("enabled", "false"))
			asking := full.launch(ctx, namespace, "asking", harness.Enabled())

			Expect(full.Annotate(ctx, namespaceNamed(namespace), "enabled", "true")).To(Succeed())
			silent.becomes(ctx, ready())
			full.launch(ctx, namespace, "later").becomes(ctx, ready())
			Expect(declining.status(ctx)).To(unexposed())

			Expect(full.Annotate(ctx, namespaceNamed(namespace), "enabled", "false")).To(Succeed())
			silent.becomes(ctx, unexposed())
			Expect(silent.made(ctx, ingresses)).To(BeEmpty())
			c.catchUp(ctx)
			Expect(asking.status(ctx)).To(ready())
		})

		for _, p := range platforms() {
			It("lists the annotations that reach a route on "+p.name+", and those follow the cluster", func(ctx SpecContext) {
				t := full.expose(ctx, profile(p.name), harness.WithAnnotations(map[string]string{"example.com/team": "a", "example.com/other": "b"}))
				Expect(t.the(ctx, p.route)).To(annotated(And(
					HaveKeyWithValue("example.com/team", "a"), HaveKeyWithValue("example.com/owner", "platform"), Not(HaveKey("example.com/other")))))

				full.patch(ctx, t.dask, `{"metadata": {"annotations": {"example.com/team": "c"}}}`)
				Eventually(ctx, t.objects(p.route)).Should(ConsistOf(annotated(HaveKeyWithValue("example.com/team", "c"))))
				full.patch(ctx, t.dask, `{"metadata": {"annotations": {"example.com/team": null}}}`)
				Eventually(ctx, t.objects(p.route)).Should(ConsistOf(annotated(Not(HaveKey("example.com/team")))))
			})
		}

		It("is never overruled by a tenant, even on a key that is allowed", func(ctx SpecContext) {
			t := full.expose(ctx, harness.WithAnnotations(map[string]string{"example.com/owner": "me"}))
			t.becomes(ctx, Or(ready(), refused("AnnotationConflict", "example.com/owner")))
			Expect(t.made(ctx, ingresses)).NotTo(ContainElement(annotated(Not(HaveKeyWithValue("example.com/owner", "platform")))))
		})
	})

	It("splits a cluster between two releases, which leave each other's objects and trackers alone", func(ctx SpecContext) {
		left, right, neither := full.namespace(ctx), full.namespace(ctx), full.namespace(ctx)
		// Both write to istio-system, and both make trackers.
		release := func(namespace string) controller {
			return full.run(ctx, config(onIstio, forwardAuth, extensions(linkExtension), "watchNamespaces: ["+namespace+"]"))
		}
		first, second := release(left), release(right)
		outsider := full.launch(ctx, neither, "etl", harness.Enabled())
		a, b := full.launch(ctx, left, "etl", harness.Enabled()), full.launch(ctx, right, "etl", harness.Enabled())
		a.settles(ctx)
		b.settles(ctx)
		Expect(first.sinceStart()()).NotTo(ContainElement(HaveField("Namespace", BeElementOf(right, neither))))
		Expect(second.sinceStart()()).NotTo(ContainElement(HaveField("Namespace", BeElementOf(left, neither))))

		By("leaving the second release's trackers without a cluster while it is down")
		second.stop()
		b.remove(ctx)
		orphans := b.made(ctx, trackers, istioPolicies)
		Expect(orphans).To(ContainElements(at(".kind", "ExposureTracker"), at(".kind", "AuthorizationPolicy")))
		first.stop()
		first = release(left)
		a.unset(ctx, "enabled")
		Eventually(ctx, a.objects(allKinds()...)).Should(BeEmpty())
		Consistently(ctx, b.objects(trackers, istioPolicies)).Should(HaveLen(len(orphans)))
		first.stop()

		release(right)
		Eventually(ctx, b.objects(allKinds()...)).Should(BeEmpty())
		Expect(outsider.status(ctx)).To(unexposed())
	})
})
