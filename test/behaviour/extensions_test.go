package behaviour_test

import (
	"context"
	"fmt"
	"os"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

func extensions(entries ...string) string { return "extensions: [" + join(entries...) + "]" }

// extension writes one object of each kind, named after the cluster and itself. Body is the rest of each object.
func extension(name, settings, body string, kinds ...kind) string {
	var declared, templates []string
	for _, k := range kinds {
		declared = append(declared, fmt.Sprintf("{apiVersion: %s, kind: %s, resource: %s}", k.GroupVersion(), k.Kind, k.resource))
		templates = append(templates, fmt.Sprintf("%s.yaml: %q", k.resource,
			fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: {{ .Values.dask.name }}-%s\n%s", k.GroupVersion(), k.Kind, name, body)))
	}
	return "{" + join("name: "+name, settings, "kinds: ["+join(declared...)+"]", "templates: {"+join(templates...)+"}") + "}"
}

func configMapExtension(name, value string) string {
	return extension(name, "", "data:\n  value: '"+value+"'", configMaps)
}

const someData = "data: {a: b}"

var linkExtension = configMapExtension("link", "{{ .Values.dask.dashboardURL }}")

var _ = Describe("An extension", func() {
	Context("in a profile", Ordered, ContinueOnFailure, func() {
		gadgets := newKind("example.com/v1", "Gadget", "gadgets")
		var c controller
		BeforeAll(func(ctx SpecContext) {
			const everything = "{{ with .Values.dask }}{{ .name }} {{ .namespace }} {{ .service }} {{ .platform }} {{ .host }} {{ .dashboardURL }} {{ .dashboardPort }}{{ end }}"
			// Start-up tries a template out, so this one strays only for a cluster called "etl".
			const straying = `{{ if eq .Values.dask.name "etl" }}  namespace: kube-system{{ end }}` + "\n" + someData
			chart := GinkgoT().TempDir()
			Expect(os.CopyFS(chart, fstest.MapFS{
				"Chart.yaml":  {Data: []byte("{apiVersion: v2, name: greeter, version: 1.0.0}")},
				"values.yaml": {Data: []byte("{greeting: hello, mark: '.'}")},
				"templates/greeting.yaml": {Data: []byte(
					"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: greeting}\ndata: {value: '{{ .Values.greeting }} {{ .Values.dask.name }}{{ .Values.mark }}'}")},
			})).To(Succeed())
			c = full.run(ctx, config(onIngress, extensions(linkExtension), profiles(map[string]string{
				"chart":         extensions("{name: greeter, chart: '" + chart + "', values: {mark: '!'}, kinds: [{apiVersion: v1, kind: ConfigMap, resource: configmaps}]}"),
				"values":        extensions(configMapExtension("values", everything)),
				"two":           extensions(linkExtension, extension("widget", "", someData, widgets)),
				"far":           extensions(extension("far", "namespaces: [infra]", "  namespace: infra\n"+someData, configMaps)),
				"straying":      extensions(extension("straying", "", straying, configMaps)),
				"missing":       extensions(extension("gadget", "", someData, gadgets), linkExtension),
				"guard":         extensions(extension("guard", "protection: true", someData, widgets)),
				"missing-guard": extensions(extension("guard", "protection: true", someData, gadgets)),
				"alone":         join("platform: none", extensions(extension("proxy", "", "data: {host: '{{ .Values.dask.host }}'}", widgets))),
				"none":          extensions(),
			})))
		})

		It("sees the cluster's values", func(ctx SpecContext) {
			t := full.expose(ctx, profile("values"))
			url := t.becomes(ctx, ready()).DashboardURL
			Expect(t.the(ctx, configMaps)).To(at(".data.value", fmt.Sprintf("etl %s etl-scheduler ingress %s %s 8787", t.namespace, t.host(), url)))
		})

		It("can be a Helm chart with values, and two clusters never share one of its objects", func(ctx SpecContext) {
			t := full.expose(ctx, profile("chart"))
			t.becomes(ctx, ready())
			second := full.launch(ctx, t.namespace, "other", harness.Enabled(), profile("chart"))
			second.becomes(ctx, refused("ObjectInTheWay", "greeting"))
			Expect(t.the(ctx, configMaps)).To(at(".data.value", "hello etl!"))

			t.remove(ctx)
			second.becomes(ctx, ready())
			Expect(second.the(ctx, configMaps)).To(at(".data.value", "hello other!"))
		})

		It("has a tracker of its own", func(ctx SpecContext) {
			t := full.expose(ctx, profile("two"))
			t.becomes(ctx, ready())
			both := t.made(ctx, trackers)
			Expect(both).To(HaveLen(2))
			Expect(t.made(ctx, configMaps, widgets)).To(ConsistOf(ownedBy(both[0]), ownedBy(both[1])))
			Expect(t.the(ctx, ingresses)).To(ownedBy(t.service))
		})

		It("follows the cluster's host", func(ctx SpecContext) {
			t := full.expose(ctx)
			t.becomes(ctx, ready())
			t.set(ctx, "host", t.hostNamed("mine"))
			Eventually(ctx, t.objects(configMaps)).Should(ConsistOf(at(".data.value", "http://"+t.hostNamed("mine")+"/status")))
		})

		DescribeTable("is repaired", func(ctx SpecContext, spoil func(SpecContext, object)) {
			t := full.expose(ctx)
			t.becomes(ctx, ready())
			link := t.the(ctx, configMaps)
			spoil(ctx, link)
			Eventually(ctx, t.objects(configMaps)).Should(ConsistOf(at(".data", field(link, ".data"))))
		},
			Entry("when changed", func(ctx SpecContext, o object) { full.patch(ctx, o, `{"data": {"value": "http://a.example.org"}}`) }),
			Entry("when added to", func(ctx SpecContext, o object) { full.patch(ctx, o, `{"data": {"extra": "x"}}`) }),
			Entry("when deleted", func(ctx SpecContext, o object) { full.remove(ctx, o) }),
		)

		DescribeTable("goes with its tracker", func(ctx SpecContext, leave func(SpecContext, *tenant)) {
			t := full.expose(ctx, profile("two"))
			t.becomes(ctx, ready())
			leave(ctx, t)
			Eventually(ctx, t.objects(configMaps, widgets, trackers)).Should(BeEmpty())
		},
			Entry("when the cluster opts out", func(ctx SpecContext, t *tenant) { t.unset(ctx, "enabled") }),
			Entry("when the cluster is deleted", func(ctx SpecContext, t *tenant) { t.remove(ctx) }),
			Entry("when the cluster is refused", func(ctx SpecContext, t *tenant) { t.set(ctx, "hots", "x") }),
			Entry("when the cluster takes a profile without it", func(ctx SpecContext, t *tenant) { t.set(ctx, "profile", "none") }),
		)

		It("may write to a namespace that it declares", func(ctx SpecContext) {
			t := full.expose(ctx, profile("far"))
			t.becomes(ctx, ready())
			Expect(t.the(ctx, configMaps)).To(And(at(".metadata.namespace", "infra"), ownedBy(t.the(ctx, trackers))))
			t.remove(ctx)
			Eventually(ctx, t.objects(configMaps)).Should(BeEmpty())
		})

		It("is refused when it writes to any other", func(ctx SpecContext) {
			t := full.expose(ctx, profile("straying"))
			t.becomes(ctx, refused("ExtensionOutput", "straying", "kube-system"))
			Expect(t.made(ctx, allKinds()...)).To(BeEmpty())
		})

		It("never takes over someone else's object", func(ctx SpecContext) {
			namespace := full.namespace(ctx)
			foreign := full.create(ctx, namespace, "{apiVersion: v1, kind: ConfigMap, metadata: {name: etl-link}, data: {mine: 'yes'}}")
			t := full.launch(ctx, namespace, "etl", harness.Enabled())
			t.becomes(ctx, refused("ObjectInTheWay", "etl-link"))
			Expect(full.current(ctx, foreign)).To(HaveField("GetResourceVersion()", foreign.GetResourceVersion()))
		})

		It("whose kind is not installed shows in the status, and blocks nothing else", func(ctx SpecContext) {
			t := full.expose(ctx, profile("missing"))
			t.becomes(ctx, pending("APIMissing", "gadgets"))
			Eventually(ctx, t.objects(ingresses, configMaps)).Should(HaveLen(2))
			full.expose(ctx).becomes(ctx, ready())
		})

		It("that protects is in place before the route, which cannot outlive it", func(ctx SpecContext) {
			c.catchUp(ctx)
			log := c.fromNow()
			t := full.expose(ctx, profile("guard"))
			t.becomes(ctx, ready())
			Expect(log.order(widgets, ingresses)).To(HaveExactElements("create widgets", "create ingresses"))

			log = c.fromNow()
			t.unset(ctx, "enabled")
			Eventually(ctx, t.objects(allKinds()...)).Should(BeEmpty())
			Expect(log.steps(widgets, ingresses, trackers)[0]).To(Equal("delete ingresses"))
		})

		It("that protects, and cannot be written, leaves no route", func(ctx SpecContext) {
			t := full.expose(ctx)
			t.becomes(ctx, ready())
			t.set(ctx, "profile", "missing-guard")
			t.becomes(ctx, refused("CannotProtect", "gadgets"))
			Expect(t.made(ctx, routeKinds()...)).To(BeEmpty())
		})

		It("can be the only route, and then holds the host like any other", func(ctx SpecContext) {
			t := full.expose(ctx, profile("alone"))
			t.becomes(ctx, ready(), on("none"), withURL("http://"+t.host()+"/status"))
			Expect(t.made(ctx, append(routeKinds(), widgets)...)).To(ConsistOf(at(".data.host", t.host())))
			full.launch(ctx, t.namespace, "other", harness.Enabled(), harness.With("host", t.host())).becomes(ctx, refused("AddressTaken"))

			t.set(ctx, "hots", "x")
			t.becomes(ctx, refused("UnknownAnnotation"))
			Eventually(ctx, t.objects(widgets)).Should(BeEmpty())
		})
	})

	It("is pruned when it, or one of its kinds, leaves the config, though the right to that kind has gone too", func(ctx SpecContext) {
		c := full.run(ctx, config(onIngress, extensions(
			linkExtension, extension("leaving", "", someData, widgets), extension("shrinking", "", someData, widgets, configMaps))))
		t := full.expose(ctx)
		t.becomes(ctx, ready())
		Expect(t.made(ctx, widgets)).To(HaveLen(2))
		route, link := t.the(ctx, ingresses), where(t.made(ctx, configMaps), at(".metadata.name", "etl-link"))[0]
		c.stop()

		identity := must(full.User("pruner"))
		grantBasics(ctx, identity)
		full.runWith(ctx, harness.ControllerOptions{Identity: identity, Config: config(onIngress, extensions(
			linkExtension, extension("shrinking", "", someData, configMaps)))})
		Eventually(ctx, t.objects(widgets)).Should(BeEmpty())
		Eventually(ctx, t.objects(trackers)).Should(HaveLen(2))
		Eventually(ctx, t.objects(ingresses, configMaps)).Should(ConsistOf(theSameAs(route), theSameAs(link), at(".metadata.name", "etl-shrinking")))
		t.becomes(ctx, ready())
	})

	It("that lacks a right shows in the status, blocks nothing else, and is written once the right is granted", func(ctx SpecContext) {
		identity := must(full.User("underprivileged"))
		grantBasics(ctx, identity)
		full.runWith(ctx, harness.ControllerOptions{Identity: identity, Config: config(onIngress, profiles(map[string]string{
			"widget": extensions(extension("widget", "", someData, widgets), linkExtension),
			"guard":  extensions(extension("guard", "protection: true", someData, widgets)),
		}))})
		t, guarded := full.expose(ctx, profile("widget")), full.expose(ctx, profile("guard"))
		t.becomes(ctx, pending("MissingPermission", "widgets"))
		Eventually(ctx, t.objects(ingresses, configMaps)).Should(HaveLen(2))
		guarded.becomes(ctx, HaveField("Message", ContainSubstring("widgets")))
		Expect(guarded.made(ctx, ingresses)).To(BeEmpty())
		full.expose(ctx).becomes(ctx, ready())

		grant(ctx, identity, "cluster-admin")
		t.becomes(ctx, ready())
		guarded.becomes(ctx, ready())
	})
})

// grantBasics gives the rights for Ingresses and ConfigMaps, and none on any other platform or on Widgets.
func grantBasics(ctx context.Context, to harness.Identity) {
	GinkgoHelper()
	Expect(full.Apply(ctx, "", `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: basics}
rules:
  - {apiGroups: [""], resources: [services, namespaces, configmaps], verbs: ["*"]}
  - {apiGroups: [kubernetes.dask.org, ingress.dask.org, networking.k8s.io, discovery.k8s.io, events.k8s.io], resources: ["*"], verbs: ["*"]}
`)).To(Succeed())
	grant(ctx, to, "basics")
}

func grant(ctx context.Context, to harness.Identity, clusterRole string) {
	GinkgoHelper()
	full.create(ctx, "", `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {generateName: grant-}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: `+clusterRole+`}
subjects: [{kind: User, name: `+to.Name+`}]
`)
}
