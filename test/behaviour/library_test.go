package behaviour_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

var _ = Describe("A custom build that adds Contour", Ordered, ContinueOnFailure, func() {
	proxies := newKind("projectcontour.io/v1", "HTTPProxy", "httpproxies")
	var binary string
	BeforeAll(func(ctx SpecContext) { binary = must(harness.Build(ctx, "examples/contour")) })

	// validate stands in for Contour. The CRD here has no status subresource, so this write makes a generation of its own.
	validate := func(ctx SpecContext, t *tenant) {
		GinkgoHelper()
		proxy := t.the(ctx, proxies)
		full.patch(ctx, proxy, fmt.Sprintf(
			`{"status": {"conditions": [{"type": "Valid", "status": "True", "observedGeneration": %d}]}}`, proxy.GetGeneration()+1))
	}

	It("detects it, and gives its objects the life that built-in ones have", func(ctx SpecContext) {
		full.runWith(ctx, harness.ControllerOptions{Binary: binary, Config: config("contour: {className: edge}")})
		t := full.expose(ctx)
		t.becomes(ctx, pending("RouteNotAdmitted", "Contour"), on("contour"))
		validate(ctx, t)
		t.becomes(ctx, ready(), withURL("http://"+t.host()+"/status"))
		proxy := t.the(ctx, proxies)
		Expect(proxy).To(And(ownedBy(t.service), at(".spec.virtualhost.fqdn", t.host()), at(".spec.ingressClassName", "edge")))

		full.patch(ctx, proxy, `{"spec": {"includes": [{"name": "other"}]}}`)
		Eventually(ctx, t.objects(proxies)).Should(ConsistOf(at(".spec", field(proxy, ".spec"))))

		t.unset(ctx, "enabled")
		t.becomes(ctx, unexposed())
		Expect(t.made(ctx, proxies)).To(BeEmpty())
	})

	It("lets the env var choose it", func(ctx SpecContext) {
		full.runWith(ctx, harness.ControllerOptions{Binary: binary, Config: config(onIngress), Env: []string{"DASK_INGRESS_PLATFORM=Contour"}})
		t := full.expose(ctx)
		validate(ctx, t)
		t.becomes(ctx, ready(), on("contour"))
	})

	It("still has the built-in platforms", func(ctx SpecContext) {
		full.runWith(ctx, harness.ControllerOptions{Binary: binary, Config: config(onIstio)})
		full.expose(ctx).becomes(ctx, ready(), on("istio"))
	})
})
