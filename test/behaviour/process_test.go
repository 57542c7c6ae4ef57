package behaviour_test

import (
	"context"
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

var _ = Describe("The controller's process", func() {
	type options = harness.ControllerOptions

	DescribeTable("does not start, and names the key and the fix", func(ctx SpecContext, o options, words ...string) {
		c := must(full.LaunchController(o))
		DeferCleanup(c.Stop)
		Eventually(ctx, c.Exited()).Should(BeClosed())
		Expect(c.ExitCode()).To(BeNumerically(">", 0))
		Expect(c.Log()).To(And(mentions(words...), Not(ContainSubstring("goroutine"))))
		Expect(must(c.Requests()).Writes()).To(BeEmpty())
	},
		Entry("with an unknown platform in the env var", options{Env: []string{"DASK_INGRESS_PLATFORM=nomad"}},
			"DASK_INGRESS_PLATFORM", "nomad", "ingress", "openshift", "istio", "gateway-api"),
		Entry("with an unknown key", options{Config: "domian: dask.test"}, "domian", "domain"),
		Entry("with an unknown key in a profile's section", options{Config: config("profiles: {a: {ingress: {clasName: x}}}")}, "profiles.a", "clasName"),
		Entry("with a host template that Helm's --set has mangled", options{Config: config(`hostTemplate: ["{ .Name }}-{{ .Namespace }}.{{ .Domain }"]`)}, "hostTemplate"),
		Entry("with a host template that has lost its braces", options{Config: config(`hostTemplate: "{ .Name }-{ .Namespace }.dask.test"`)}, "hostTemplate"),
		Entry("with an address range that is none", options{Config: config("allowFrom: ['10.0.0.0/8, 10.1.0.0/16']")}, "allowFrom"),
		Entry("with auth on one shared origin and no consent", options{Config: config("routing: path", forwardAuth)}, "allowSharedOrigin"),
		Entry("with an unknown feature gate", options{Args: []string{"--feature-gates=Teleport=true"}}, "Teleport"),
		Entry("with a template that does not parse", options{Config: config(extensions(configMapExtension("broken", "{{ .Values.dask.name")))}, "broken"),
		Entry("with a template whose output is random", options{Config: config(extensions(configMapExtension("dice", "{{ randAlpha 8 }}")))}, "dice"),
		Entry("with a template that calls lookup", options{Config: config(extensions(configMapExtension("nosy", `{{ lookup "v1" "ConfigMap" "a" "b" }}`)))}, "nosy", "lookup"),
	)

	It("answers its probes, logs JSON, and exits 0 on SIGTERM with every route in place", func(ctx SpecContext) {
		c := full.run(ctx, config(onIngress))
		t := full.expose(ctx)
		t.settles(ctx)
		Expect(harness.Answers(c.HealthURL + "/healthz")(ctx)).To(Succeed())
		Expect(c.Ready(ctx)).To(Succeed())

		c.stop()
		Expect(c.ExitCode()).To(BeZero())
		Expect(t.made(ctx, ingresses)).To(HaveLen(1))
		Expect(t.status(ctx)).To(ready())
		Expect(c.sinceStart()()).NotTo(ContainElement(HaveField("Resource", "leases")), "leader election is off unless asked for")
		for line := range strings.Lines(c.Log()) {
			var entry struct{ Level string }
			Expect(json.Unmarshal([]byte(line), &entry)).To(Succeed(), line)
			Expect(entry.Level).NotTo(Equal("error"), line)
		}
	})

	It("is alive but not ready while it may not read DaskClusters", func(ctx SpecContext) {
		identity := must(full.User("newcomer"))
		c := must(full.LaunchController(options{Config: config(onIngress), Identity: identity}))
		DeferCleanup(c.Stop)
		Eventually(ctx, harness.Answers(c.HealthURL+"/healthz")).Should(Succeed())
		Eventually(ctx, c.Requests).Should(ContainElement(And(HaveField("Resource", "daskclusters"), HaveField("Code", 403))))
		Expect(c.Ready(ctx)).NotTo(Succeed())
	})

	It("counts clusters by platform, status and reason, and times them to Ready", func(ctx SpecContext) {
		c := full.run(ctx, config(onIngress, profiles(profilePerPlatform())))
		metric := func(family string, labels ...string) func() float64 {
			return func() float64 { return must(c.Metrics(ctx)).Sum(family, labels...) }
		}
		const clusters, timeToReady = "dask_ingress_clusters", "dask_ingress_time_to_ready_seconds"
		tenants := []*tenant{full.expose(ctx), full.expose(ctx), full.expose(ctx, profile("istio")), full.expose(ctx, harness.With("host", "a.example.org"))}
		Eventually(ctx, metric(clusters, "platform=ingress", "status=Ready")).Should(Equal(2.0))
		Eventually(ctx, metric(clusters, "platform=istio", "status=Ready")).Should(Equal(1.0))
		Eventually(ctx, metric(clusters, "status=Refused", "reason=HostNotAllowed")).Should(Equal(1.0))
		Eventually(ctx, metric(timeToReady)).Should(Equal(3.0))

		tenants[0].setEndpoints(ctx, harness.Endpoints{NotReady: true})
		Eventually(ctx, metric(clusters, "status=Pending", "reason=SchedulerNotReady")).Should(Equal(1.0))
		Eventually(ctx, metric(clusters)).Should(Equal(4.0))

		tenants[0].unset(ctx, "enabled")
		for _, t := range tenants[1:] {
			t.remove(ctx)
		}
		Eventually(ctx, metric(clusters)).Should(BeZero())
	})

	It("lets only the leader write, and a ready standby takes over when the leader stops", func(ctx SpecContext) {
		home := full.namespace(ctx)
		holder := func(ctx context.Context) (string, error) {
			var lease coordinationv1.Lease
			err := full.Client.Get(ctx, client.ObjectKey{Namespace: home, Name: "dask-ingress"}, &lease)
			return ptr.Deref(lease.Spec.HolderIdentity, ""), err
		}
		args := []string{"--leader-elect", "--leader-election-namespace=" + home}
		leader := full.run(ctx, config(onIngress), args...)
		Eventually(ctx, holder).ShouldNot(BeEmpty())
		first := must(holder(ctx))
		standby := full.run(ctx, config(onIngress), args...)
		log := standby.sinceStart()

		before := full.expose(ctx)
		before.settles(ctx)
		Expect(log.writes()).To(BeEmpty())

		leader.stop()
		Expect(leader.ExitCode()).To(BeZero())
		Expect(holder(ctx)).NotTo(Equal(first), "the Lease is given up, not left to expire")
		full.expose(ctx).becomes(ctx, ready())
		standby.catchUp(ctx)
		Expect(log.writes()).NotTo(ContainElement(HaveField("Namespace", before.namespace)))
	})
})
