package behaviour_test

import (
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

var _ = Describe("Path routing", Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx SpecContext) {
		byName := profilePerPlatform()
		byName["nginx"], byName["unheard-of"] = onNginx, onUnheardOf
		full.run(ctx, config("routing: path", profiles(byName)))
	})

	// strips tells whether a cluster's objects take the prefix off a request.
	strips := MatchRegexp(`stripPrefix|rewrite-target|"rewrite"|URLRewrite`)
	text := func(objects []object) (all string) {
		for _, o := range objects {
			all += field(o, ".metadata.annotations") + field(o, ".spec")
		}
		return all
	}

	for _, name := range []string{"ingress", "nginx", "openshift", "istio", "gateway-api"} {
		Context("on "+name, func() {
			It("gives clusters one host, each under its own stripped prefix", func(ctx SpecContext) {
				first := full.expose(ctx, profile(name))
				for _, t := range []*tenant{first, full.launch(ctx, first.namespace, first.name+"2", harness.Enabled(), profile(name))} {
					t.becomes(ctx, ready(), HaveField("DashboardURL", HaveSuffix("://"+domain+t.path()+"/status")))
					Expect(text(t.made(ctx, append(routeKinds(), middlewares)...))).To(strips)
				}
			})

			It("does not strip a prefix that the scheduler already has", func(ctx SpecContext) {
				namespace := full.namespace(ctx)
				t := full.launch(ctx, namespace, "etl", harness.Enabled(), profile(name), harness.WithArgs("--dashboard-prefix", "/"+namespace+"/etl"))
				t.becomes(ctx, ready(), HaveField("DashboardURL", HaveSuffix("://"+domain+t.path()+"/status")))
				Expect(text(t.made(ctx, append(routeKinds(), middlewares)...))).To(And(ContainSubstring(t.path()), Not(strips)))
			})
		})
	}

	DescribeTable("redirects the bare prefix to the status page", func(ctx SpecContext, name string, k kind, path string) {
		t := full.expose(ctx, profile(name))
		t.becomes(ctx, ready())
		Expect(t.made(ctx, k)).To(ContainElement(at(path, ContainSubstring(t.path()+"/status"))))
	},
		Entry("on Traefik", "ingress", middlewares, ".spec.redirectRegex.replacement"),
		Entry("on nginx", "nginx", ingresses, `.metadata.annotations.nginx\.ingress\.kubernetes\.io/temporal-redirect`),
		Entry("on Istio", "istio", virtualServices, ".spec.http[*].redirect.uri"),
		Entry("on Gateway API", "gateway-api", httpRoutes, ".spec.rules[*].filters[*].requestRedirect.path.replaceFullPath"),
	)

	It("says on OpenShift that a Route cannot redirect", func(ctx SpecContext) {
		t := full.expose(ctx, profile("openshift"))
		t.becomes(ctx, ready())
		Expect(full.current(ctx, t.dask)).To(annotated(HaveKeyWithValue(harness.Prefix+"notice", ContainSubstring("redirect"))))
	})

	It("gives a Traefik class no nginx regex or annotation", func(ctx SpecContext) {
		Expect(full.expose(ctx, profile("ingress")).the(ctx, ingresses)).To(And(
			annotated(Not(HaveKey(HavePrefix(nginxPrefix)))), at(".spec.rules[*].http.paths[*].path", Not(MatchRegexp(`[($*?]`)))))
	})

	It("gives an nginx class regexes of the type that it accepts, which capture no longer name", func(ctx SpecContext) {
		t := full.expose(ctx, profile("nginx"))
		t.becomes(ctx, ready())
		Expect(t.made(ctx, ingresses)).To(HaveEach(at(".spec.rules[*].http.paths[*].pathType", "ImplementationSpecific")))
		matching := func(path string) (count int) {
			for _, ingress := range t.made(ctx, ingresses) {
				if regexp.MustCompile("^" + field(ingress, ".spec.rules[0].http.paths[0].path")).MatchString(path) {
					count++
				}
			}
			return count
		}
		for suffix, want := range map[string]int{"": 1, "/": 1, "/status/ws": 1, "2": 0, "2/status": 0} {
			Expect(matching(t.path()+suffix)).To(Equal(want), suffix)
		}
	})

	It("is refused when the scheduler has a prefix other than ours", func(ctx SpecContext) {
		t := full.expose(ctx, profile("ingress"), harness.WithArgs("--dashboard-prefix=/elsewhere"))
		t.becomes(ctx, refused("DashboardPrefix", "--dashboard-prefix"))
		Expect(t.made(ctx, routeKinds()...)).To(BeEmpty())
	})

	It("is refused with the ways out on a class that we cannot make rewrite", func(ctx SpecContext) {
		t := full.expose(ctx, profile("unheard-of"))
		t.becomes(ctx, refused("Unsupported", "unheard-of", "routing: host"))
		Expect(t.made(ctx, routeKinds()...)).To(BeEmpty())
	})
})
