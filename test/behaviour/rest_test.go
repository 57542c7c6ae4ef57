package behaviour_test

import (
	"maps"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

var _ = Describe("The load on the API server", func() {
	It("is no write at rest, nor across a restart, whatever the platform, the settings and the status", func(ctx SpecContext) {
		const policy = "networkPolicy: {enabled: true, from: [{namespaceSelector: {matchLabels: {proxy: here}}}]}"
		byName := profilePerPlatform()
		maps.Copy(byName, map[string]string{
			"traefik-all":  join(onIngress, withIssuer, forwardAuth, allowFrom, policy, extensions(linkExtension)),
			"traefik-path": join(onIngress, "routing: path"),
			"nginx-all":    join(onNginx, "routing: path", allowFrom, "tls: {secretName: wildcard}"),
			"route-all":    join(onOpenShift, withIssuer, allowFrom, policy),
			"oauth-proxy":  join(onOpenShift, "auth: {mode: openshift}"),
			"istio-all":    join("platform: istio, istio: {openshiftRoute: false, authProvider: sso, destinationRule: true}", withIssuer, forwardAuth, allowFrom),
			"mesh":         onMesh,
			"gateway-all":  join(onGatewayAPI, forwardAuth, allowFrom),
			"gateway-path": join(onGatewayAPI, "routing: path"),
		})
		settings := config(profiles(byName))
		c := full.run(ctx, settings, schedulerGate)

		tenants := map[string]*tenant{}
		for name := range byName {
			tenants[name] = full.expose(ctx, profile(name))
		}
		tenants["remote"] = full.exposeScheduler(ctx, profile("istio"))
		typo := full.expose(ctx, harness.With("hots", "x"))
		waiting := full.submit(ctx, harness.NewDaskCluster(full.namespace(ctx), "etl", harness.Enabled())).start(ctx, harness.Endpoints{NotReady: true})
		runOAuthProxy(ctx, tenants["oauth-proxy"])
		for name, t := range tenants {
			By("waiting for " + name)
			t.settles(ctx)
		}
		Eventually(ctx, typo.events).ShouldNot(BeEmpty())
		waiting.becomes(ctx, pending("SchedulerNotReady"))
		c.catchUp(ctx)

		By("changing what is none of its business")
		log := c.fromNow()
		for _, t := range tenants {
			full.patch(ctx, t.dask, `{"metadata": {"annotations": {"kopf.zalando.org/last-handled-configuration": "{}"}}, "spec": {"worker": {"replicas": 3}}}`)
		}
		c.staysQuiet(ctx, log)

		By("restarting")
		c.stop()
		c = full.run(ctx, settings, schedulerGate)
		c.staysQuiet(ctx, c.sinceStart())
	})

	It("is at most four writes and no read for a new cluster on Ingress", func(ctx SpecContext) {
		c := full.run(ctx, config(onIngress))
		// The first cluster may start watches.
		full.expose(ctx).settles(ctx)
		c.catchUp(ctx)

		log := c.fromNow()
		t := full.submit(ctx, harness.NewDaskCluster(full.namespace(ctx), "etl", harness.Enabled())).start(ctx, harness.Endpoints{NotReady: true})
		t.becomes(ctx, pending("SchedulerNotReady"))
		t.setEndpoints(ctx, harness.Endpoints{})
		t.settles(ctx)
		c.catchUp(ctx)

		Expect(len(log.writes())).To(BeNumerically("<=", 4), "%v", log.writes())
		Expect(log().Where(func(r harness.Request) bool { return r.Resource != "" && !r.IsWrite() })).To(BeEmpty())
	})

	It("touches nothing of the operator's but our annotations, and no Secret", func(ctx SpecContext) {
		c := full.run(ctx, config(onIngress, withIssuer))
		labels, annotations := map[string]string{"team": "a"}, map[string]string{"example.com/note": "mine"}
		t := full.launch(ctx, full.namespace(ctx), "etl", harness.WithLabels(labels), harness.WithAnnotations(annotations))
		before := t.dask.DeepCopy()

		t.set(ctx, "enabled", "true")
		t.becomes(ctx, ready())
		Expect(full.current(ctx, t.dask)).To(And(
			HaveField("GetLabels()", Equal(labels)), HaveField("GetFinalizers()", BeEmpty()), at(".spec", field(before, ".spec"))))

		t.unset(ctx, "enabled")
		t.becomes(ctx, unexposed())
		Expect(full.current(ctx, t.dask)).To(annotated(Equal(annotations)))

		service := t.service.DeepCopy()
		Expect(full.Client.Get(ctx, client.ObjectKeyFromObject(service), service)).To(Succeed())
		Expect(service.ResourceVersion).To(Equal(t.service.ResourceVersion))
		Expect(c.sinceStart()().Where(func(r harness.Request) bool {
			return r.Resource == "secrets" || (r.Resource == "daskclusters" && r.IsWrite() && r.Verb != "patch")
		})).To(BeEmpty())
	})
})
