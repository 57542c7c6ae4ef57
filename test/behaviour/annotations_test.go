package behaviour_test

import (
	"net/url"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

var _ = Describe("A user's annotations", Ordered, ContinueOnFailure, func() {
	const portAt = ".spec.rules[*].http.paths[*].backend.service.port.number"
	var c controller
	BeforeAll(func(ctx SpecContext) { c = full.run(ctx, config(onIngress, profiles(profilePerPlatform()))) })

	It("expose a cluster that was already running, whose Service never changes", func(ctx SpecContext) {
		log := c.fromNow()
		t := full.launch(ctx, full.namespace(ctx), "etl")
		c.catchUp(ctx)
		Expect(log.writes()).NotTo(ContainElement(HaveField("Namespace", t.namespace)))

		t.set(ctx, "enabled", "true")
		t.becomes(ctx, ready())
	})

	It("withdraw it with enabled: false", func(ctx SpecContext) {
		t := full.expose(ctx)
		t.becomes(ctx, ready())
		t.set(ctx, "enabled", "false")
		t.becomes(ctx, unexposed())
		Expect(t.made(ctx, ingresses)).To(BeEmpty())
	})

	DescribeTable("refuse that one cluster with one sentence and one Event", func(ctx SpecContext, key, value, reason string, words ...string) {
		t := full.expose(ctx, harness.With(key, value))
		neighbour := full.launch(ctx, t.namespace, "other", harness.Enabled())

		status := t.becomes(ctx, refused(reason, words...))
		neighbour.becomes(ctx, ready())
		Expect(t.made(ctx, routeKinds()...)).To(BeEmpty())
		Eventually(ctx, t.events).Should(HaveExactElements(event{"Warning", reason, status.Message}))
	},
		Entry("when enabled is no boolean", "enabled", "maybe", "InvalidAnnotation", "enabled", "maybe"),
		Entry("when a key has a typo", "hots", "x", "UnknownAnnotation", "hots", "host"),
		Entry("when the host is none", "host", "not a\nhost", "InvalidAnnotation", "host"),
		Entry("when the host is a wildcard", "host", "*."+domain, "InvalidAnnotation", "host"),
		Entry("when the host is outside the domain", "host", "a.example.org", "HostNotAllowed", "a.example.org", "allowedHosts"),
		Entry("when the host is of another namespace", "host", "etl-infra."+domain, "HostNotAllowed", "allowedHosts"),
		Entry("when the profile does not exist", "profile", "istoi", "UnknownProfile", "istoi", "istio"),
		Entry("when the port does not exist", "dashboard-port", "9999", "NoDashboardPort", "9999"),
		Entry("when the port is the client port by name", "dashboard-port", "tcp-comm", "ClientPort", "tcp-comm"),
		Entry("when the port is the client port by number", "dashboard-port", "8786", "ClientPort"),
		Entry("when they ask for the scheduler while its gate is off", "scheduler", "true", "SchedulerEndpointDisabled", "SchedulerEndpoint"),
	)

	It("are never blamed for a port of a Service that does not exist yet", func(ctx SpecContext) {
		t := full.submit(ctx, harness.NewDaskCluster(full.namespace(ctx), "etl", harness.Enabled(), harness.With("dashboard-port", "tcp-comm")))
		c.catchUp(ctx)
		status := t.start(ctx, harness.Endpoints{}).becomes(ctx, refused("ClientPort", "8786"))
		Eventually(ctx, t.events).Should(HaveExactElements(HaveField("Note", status.Message)))
	})

	It("refuse a typo on a cluster that has not opted in, until it is removed", func(ctx SpecContext) {
		t := full.launch(ctx, full.namespace(ctx), "etl", harness.With("enable", "true"))
		t.becomes(ctx, refused("UnknownAnnotation", "enabled"))
		t.unset(ctx, "enable")
		t.becomes(ctx, unexposed())
	})

	It("cannot set what the controller writes", func(ctx SpecContext) {
		t := full.expose(ctx, harness.With("status", "Ready"), harness.With("platform", "istio"),
			harness.With("dashboard-url", "https://a.example.org/status"), harness.With("scheduler-url", "tls://a.example.org:443"))
		want := harness.Status{Status: "Ready", Platform: "ingress", DashboardURL: "http://" + t.host() + "/status"}
		t.becomes(ctx, Equal(want))

		t.set(ctx, "dashboard-url", "https://b.example.org/status")
		t.becomes(ctx, Equal(want))
		t.unset(ctx, "status")
		t.becomes(ctx, Equal(want))
	})

	It("lose a status that was copied from another cluster without opting in", func(ctx SpecContext) {
		t := full.launch(ctx, full.namespace(ctx), "etl", harness.With("status", "Ready"), harness.With("dashboard-url", "https://a.example.org/status"))
		t.becomes(ctx, unexposed())
	})

	It("never reach the route: no class, no snippet, no Argo CD label", func(ctx SpecContext) {
		annotations := map[string]string{
			"kubernetes.io/ingress.class":                       "nginx",
			"nginx.ingress.kubernetes.io/configuration-snippet": "return 200;",
			"argocd.argoproj.io/tracking-id":                    "app",
		}
		t := full.expose(ctx, harness.WithAnnotations(annotations), harness.WithLabels(map[string]string{"argocd.argoproj.io/instance": "app"}))
		t.becomes(ctx, ready())
		Expect(t.the(ctx, ingresses)).To(And(
			at(".spec.ingressClassName", "traefik"),
			annotated(Not(HaveKey(BeKeyOf(annotations)))),
			HaveField("GetLabels()", Not(HaveKey("argocd.argoproj.io/instance"))),
		))
	})

	It("can be awaited with kubectl", func(ctx SpecContext) {
		t := full.expose(ctx)
		Expect(full.Exec(ctx, "kubectl", "wait", "--namespace", t.namespace, "--timeout=60s", "daskcluster/"+t.name,
			`--for=jsonpath={.metadata.annotations.ingress\.dask\.org/status}=Ready`)).To(ContainSubstring("condition met"))
	})

	Describe("need not name the port", func() {
		It("when it has its older name", func(ctx SpecContext) {
			t := full.expose(ctx, harness.WithPorts(harness.Port("comm", 8786), harness.Port("dashboard", 8787)))
			t.becomes(ctx, ready())
			Expect(t.the(ctx, ingresses)).To(at(portAt, "8787"))
		})

		It("but never get the first port when the Service has only the client's", func(ctx SpecContext) {
			t := full.expose(ctx, harness.WithPorts(harness.Port("tcp-comm", 8786)))
			t.becomes(ctx, refused("NoDashboardPort", "http-dashboard"))
			Expect(t.made(ctx, routeKinds()...)).To(BeEmpty())
		})

		It("nor a port with the dashboard's name that leads to the client's", func(ctx SpecContext) {
			port := harness.Port("tcp-comm", 8787)
			port.Name = "http-dashboard"
			full.expose(ctx, harness.WithPorts(port)).becomes(ctx, refused("ClientPort"))
		})
	})

	DescribeTable("choose an unusual port", func(ctx SpecContext, value string) {
		port := harness.Port("http-dashboard", 9000)
		port.Name = "ui"
		t := full.expose(ctx, harness.WithPorts(harness.Port("tcp-comm", 8786), port), harness.With("dashboard-port", value))
		t.becomes(ctx, ready())
		Expect(t.the(ctx, ingresses)).To(at(portAt, "9000"))
	},
		Entry("by name", "ui"),
		Entry("by number", "9000"),
	)

	for _, p := range platforms() {
		It("give the longest names valid, distinct and stable hosts on "+p.name, func(ctx SpecContext) {
			namespace := strings.Repeat("n", 55) + rand.String(8)
			Expect(full.EnsureNamespace(ctx, namespace)).To(Succeed())
			first := full.launch(ctx, namespace, strings.Repeat("c", 52)+"1", harness.Enabled(), profile(p.name))
			second := full.launch(ctx, namespace, strings.Repeat("c", 52)+"2", harness.Enabled(), profile(p.name))

			address := first.becomes(ctx, ready()).DashboardURL
			Expect(second.becomes(ctx, ready())).NotTo(withURL(address))
			label, rest, _ := strings.Cut(must(url.Parse(address)).Host, ".")
			Expect(validation.IsDNS1123Label(label)).To(BeEmpty())
			Expect(rest).To(Equal(domain))

			first.unset(ctx, "enabled")
			first.becomes(ctx, unexposed())
			first.set(ctx, "enabled", "true")
			first.becomes(ctx, ready(), withURL(address))
		})
	}
})

var _ = Describe("A bad annotation", func() {
	It("is not tried again in a loop", func(ctx SpecContext) {
		t := full.expose(ctx, harness.With("host", "a.example.org"))
		// It sees this cluster alone, so that every reconcile is one of it.
		c := full.run(ctx, config(onIngress, "watchNamespaces: ["+t.namespace+"]"))
		Eventually(ctx, t.events).ShouldNot(BeEmpty())
		reconciles := func() float64 { return must(c.Metrics(ctx)).Sum("controller_runtime_reconcile_total") }
		Eventually(ctx, reconciles).Should(BeNumerically(">", 0))
		// The cluster, its Service and its endpoints may each have asked for one.
		Consistently(ctx, reconciles).WithTimeout(2 * time.Second).Should(BeNumerically("<=", 3))
		Expect(must(c.Metrics(ctx)).Sum("controller_runtime_reconcile_errors_total")).To(BeZero())
	})
})
