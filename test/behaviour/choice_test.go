package behaviour_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

var _ = Describe("The platform, where every API is served,", func() {
	const detectionOff = "--feature-gates=PlatformDetection=false"
	type options = harness.ControllerOptions
	env := func(value string) []string { return []string{"DASK_INGRESS_PLATFORM=" + value} }

	DescribeTable("is chosen, and the log says why", func(ctx SpecContext, o options, want, why string) {
		c := full.runWith(ctx, o)
		full.expose(ctx).becomes(ctx, ready(), on(want))
		Expect(c.Log()).To(MatchRegexp(`(?m)^.*"%s".*%s`, want, why))
	},
		Entry("by detection: Routes come before Istio, and Gateway API's CRDs alone are not enough", options{Config: config()}, "openshift", "route.openshift.io"),
		Entry("by detection: parent Gateways come first", options{Config: config(publicParents)}, "gateway-api", "parentRefs"),
		Entry("as ingress when detection is off", options{Config: config(publicParents), Args: []string{detectionOff}}, "ingress", "PlatformDetection"),
		Entry("by the config, also when detection is off", options{Config: config(onIstio), Args: []string{detectionOff}}, "istio", "config"),
		Entry("by the config when the env var is empty", options{Config: config(onIstio), Env: env("")}, "istio", "config"),
		Entry("by the env var over the config, in any letter case", options{Config: config(onIngress, publicParents), Env: env("Gateway-API")}, "gateway-api", "DASK_INGRESS_PLATFORM"),
		Entry("by the alias kubernetes", options{Config: config(), Env: env("kubernetes")}, "ingress", "DASK_INGRESS_PLATFORM"),
		Entry("by the alias vanilla", options{Config: config(), Env: env("VANILLA")}, "ingress", "DASK_INGRESS_PLATFORM"),
		Entry("by the alias route", options{Config: config(onIngress), Env: env("route")}, "openshift", "DASK_INGRESS_PLATFORM"),
	)

	It("is the env var's even for a cluster whose profile names another", func(ctx SpecContext) {
		full.runWith(ctx, options{Config: config(profiles(profilePerPlatform())), Env: env("ingress")})
		full.expose(ctx, profile("istio")).becomes(ctx, ready(), on("ingress"))
	})

	It("stays for a live URL when the admin goes back to auto, while new clusters follow detection", func(ctx SpecContext) {
		c := full.run(ctx, config(onIngress))
		old := full.expose(ctx)
		status := old.becomes(ctx, ready())
		c.stop()

		c = full.run(ctx, config("platform: auto"))
		// What the controller writes is never read as input.
		full.expose(ctx, harness.With("platform", "ingress"), harness.With("status", "Ready")).becomes(ctx, ready(), on("openshift"))
		c.catchUp(ctx)
		Expect(old.status(ctx)).To(Equal(status))
		Expect(old.made(ctx, routeKinds()...)).To(ConsistOf(at(".kind", "Ingress")))
	})
})

var _ = Describe("The gate DaskIngress", func() {
	It("withdraws everything while it is off, and tells only the clusters that opted in", func(ctx SpecContext) {
		byName := profilePerPlatform()
		byName["tracked"] = join(onIstio, withIssuer, forwardAuth, extensions(linkExtension))
		settings := config(profiles(byName))
		c := full.run(ctx, settings)
		var tenants []*tenant
		for name := range byName {
			tenants = append(tenants, full.expose(ctx, profile(name)))
		}
		bystander := full.launch(ctx, full.namespace(ctx), "etl")
		for _, t := range tenants {
			t.becomes(ctx, ready())
		}
		c.stop()

		c = full.run(ctx, settings, "--feature-gates=DaskIngress=false")
		for _, t := range tenants {
			t.becomes(ctx, refused("Disabled", "DaskIngress"))
			Eventually(ctx, t.objects(allKinds()...)).Should(BeEmpty())
		}
		Expect(bystander.status(ctx)).To(unexposed())
		c.stop()

		full.run(ctx, settings)
		for _, t := range tenants {
			t.becomes(ctx, ready())
		}
	})
})
