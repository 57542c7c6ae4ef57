package traffic_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

var _ = Describe("A move from Ingress to HTTPRoute", func() {
	BeforeEach(func(ctx SpecContext) {
		// With this, its default, Traefik accepts a route well before it serves it. The other specs would only wait longer.
		Expect(traefik.Restart(ctx, "--providers.providersThrottleDuration=2s")).To(Succeed())
		DeferCleanup(func(ctx SpecContext) error { return traefik.Restart(ctx) })
	})

	It("loses no request, by host, by path or behind a protection, and leaves no Ingress", func(ctx SpecContext) {
		const profiles = "profiles: {host: {routing: host}, path: {routing: path}, protected: {allowFrom: [127.0.0.1]}}"
		type moving struct {
			daskCluster

			url      string
			requests *stream
		}
		controller := install{platform: ingress, more: profiles}.start(ctx)
		namespace := newNamespace(ctx)
		var all []*moving
		for _, profile := range []string{"host", "path", "protected"} {
			all = append(all, &moving{daskCluster: expose(ctx, namespace, profile, scheduler.Endpoints(), harness.With("profile", profile))})
		}
		for _, m := range all {
			m.url = m.workingURL(ctx, web)
			m.requests = startStream(ctx, web, root(m.url)+"/health")
		}
		ingresses := func() ([]networkingv1.Ingress, error) {
			var list networkingv1.IngressList
			err := cluster.Client.List(ctx, &list, client.InNamespace(namespace))
			return list.Items, err
		}
		Expect(ingresses()).To(HaveLen(len(all)))
		Expect(traefik.Providers(ctx, namespace)).To(HaveEach("kubernetes"))

		install{platform: gatewayAPI, more: profiles}.replace(ctx, controller)

		Eventually(ctx, ingresses).Should(BeEmpty())
		Eventually(ctx, traefik.Providers).WithArguments(namespace).Should(And(Not(BeEmpty()), HaveEach("kubernetesgateway")))
		for _, m := range all {
			m.await(ctx, And(HaveField("Platform", gatewayAPI), HaveField("Status", "Ready"), HaveField("DashboardURL", m.url)))
			Expect(m.requests.finish(ctx)).To(And(HaveLen(1), HaveKey(outcome(http.StatusOK))), m.url)
			Expect(web.CheckDashboard(ctx, m.url)).To(Succeed())
		}
	})
})
