package behaviour_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

const anyHost = "allowedHosts: ['*." + domain + "']"

func newHost() string { return "h" + rand.String(8) + "." + domain }

var _ = Describe("One address", func() {
	byName := profilePerPlatform()
	byName["stuck"] = "ingress: {className: absent}"
	byName["path"] = "routing: path, domain: paths." + domain
	settings := config(onIngress, anyHost, profiles(byName))

	Context("belongs to one cluster:", Ordered, ContinueOnFailure, func() {
		BeforeAll(func(ctx SpecContext) { full.run(ctx, settings) })

		DescribeTable("the first keeps it, and the next gets it", func(ctx SpecContext, free func(context.Context, *tenant)) {
			host := newHost()
			first := full.expose(ctx, harness.With("host", host))
			first.becomes(ctx, ready())
			next := full.expose(ctx, harness.With("host", host))
			next.becomes(ctx, refused("AddressTaken", host))
			Expect(next.made(ctx, routeKinds()...)).To(BeEmpty())
			Expect(first.status(ctx)).To(ready())

			free(ctx, first)
			next.becomes(ctx, ready(), withURL("http://"+host+"/status"))
			Expect(first.made(ctx, ingresses)).NotTo(ContainElement(at(".spec.rules[*].host", host)))
		},
			Entry("when the first is deleted", func(ctx context.Context, t *tenant) { t.remove(ctx) }),
			Entry("when the first opts out", func(ctx context.Context, t *tenant) { t.unset(ctx, "enabled") }),
			Entry("when the first moves", func(ctx context.Context, t *tenant) { t.unset(ctx, "host") }),
		)

		It("on whichever platform, and in whichever letter case", func(ctx SpecContext) {
			host := newHost()
			full.expose(ctx, harness.With("host", host), profile("istio")).becomes(ctx, ready())
			full.expose(ctx, harness.With("host", "H"+host[1:]), profile("gateway-api")).becomes(ctx, refused("AddressTaken"))
		})

		It("so a whole host is not given out over the paths that others have on it", func(ctx SpecContext) {
			full.expose(ctx, profile("path")).becomes(ctx, ready())
			full.expose(ctx, harness.With("host", "paths."+domain)).becomes(ctx, Or(refused("AddressTaken"), refused("HostNotAllowed")))
		})

		It("and two can swap theirs", func(ctx SpecContext) {
			left, right := newHost(), newHost()
			a, b := full.expose(ctx, harness.With("host", left)), full.expose(ctx, harness.With("host", right))
			a.becomes(ctx, ready())
			b.becomes(ctx, ready())
			a.set(ctx, "host", right)
			b.set(ctx, "host", left)
			a.becomes(ctx, ready(), withURL("http://"+right+"/status"))
			b.becomes(ctx, ready(), withURL("http://"+left+"/status"))
		})

		It("for as long as its route is there, also after it has asked for another", func(ctx SpecContext) {
			host := newHost()
			first := full.expose(ctx, harness.With("host", host))
			first.becomes(ctx, ready())
			first.set(ctx, "profile", "stuck")
			first.unset(ctx, "host")
			first.becomes(ctx, pending("NoIngressClass"))
			next := full.expose(ctx, harness.With("host", host))
			next.becomes(ctx, refused("AddressTaken"))

			first.unset(ctx, "profile")
			next.becomes(ctx, ready())
		})

		It("also while the first one's scheduler is down", func(ctx SpecContext) {
			host := newHost()
			first := full.expose(ctx, harness.With("host", host))
			first.setEndpoints(ctx, harness.Endpoints{NotReady: true})
			first.becomes(ctx, pending("SchedulerNotReady"))
			full.expose(ctx, harness.With("host", host)).becomes(ctx, refused("AddressTaken"))
		})
	})

	It("goes to exactly one of many that ask at once", func(ctx SpecContext) {
		host := newHost()
		var tenants []*tenant
		for range 8 {
			tenants = append(tenants, full.expose(ctx, harness.With("host", host)))
		}
		log := full.run(ctx, settings).sinceStart()

		count := map[string]int{}
		for _, t := range tenants {
			count[t.becomes(ctx, Or(ready(), refused("AddressTaken"))).Status]++
		}
		Expect(count).To(Equal(map[string]int{"Ready": 1, "Refused": 7}))
		Expect(log().Count("create", "ingresses")).To(Equal(1))
	})

	It("stays with the incumbent across a restart, though its rival is older, sorts first and claims to be Ready", func(ctx SpecContext) {
		c := full.run(ctx, settings)
		host, namespace := newHost(), full.namespace(ctx)
		rival := full.launch(ctx, namespace, "a")
		incumbent := full.launch(ctx, namespace, "z", harness.Enabled(), harness.With("host", host))
		status := incumbent.becomes(ctx, ready())
		route := incumbent.the(ctx, ingresses)
		c.stop()

		for key, value := range map[string]string{"enabled": "true", "host": host, "status": "Ready", "dashboard-url": status.DashboardURL} {
			rival.set(ctx, key, value)
		}
		full.run(ctx, settings)
		rival.becomes(ctx, refused("AddressTaken", host))
		Expect(incumbent.status(ctx)).To(Equal(status))
		Expect(full.list(ctx, ingresses, inNamespace(namespace))).To(ConsistOf(theSameAs(route)))
	})

	It("is not for namespace prod to take from namespace team-prod", func(ctx SpecContext) {
		full.run(ctx, config(onIngress))
		prod := full.namespace(ctx)
		host := "x-team-" + prod + "." + domain
		Expect(full.EnsureNamespace(ctx, "team-"+prod)).To(Succeed())

		full.launch(ctx, prod, "etl", harness.Enabled(), harness.With("host", host)).becomes(ctx, refused("HostNotAllowed", host))
		full.launch(ctx, prod, "web", harness.Enabled(), harness.With("host", "x-crew-"+prod+"."+domain)).becomes(ctx, ready())
		full.launch(ctx, "team-"+prod, "x", harness.Enabled()).becomes(ctx, ready(), withURL("http://"+host+"/status"))
	})
})

var _ = Describe("Someone else's object in the way", Ordered, ContinueOnFailure, func() {
	var c controller
	BeforeAll(func(ctx SpecContext) { c = full.run(ctx, config(profiles(profilePerPlatform()))) })

	// inTheWay opts a cluster out, and puts a copy of its route, changed by disguise, under the same name.
	inTheWay := func(ctx context.Context, p platform, disguise func(object)) (*tenant, object) {
		GinkgoHelper()
		t := full.expose(ctx, profile(p.name))
		t.becomes(ctx, ready())
		foreign := t.the(ctx, p.route)
		t.unset(ctx, "enabled")
		t.becomes(ctx, unexposed())

		foreign.SetResourceVersion("")
		foreign.SetUID("")
		foreign.SetOwnerReferences(nil)
		disguise(foreign)
		Expect(full.Client.Create(ctx, foreign)).To(Succeed())
		return t, foreign
	}
	untouched := func(ctx context.Context, log requestLog, k kind, foreign object) {
		GinkgoHelper()
		c.catchUp(ctx)
		Expect(log.in(foreign.GetNamespace()).steps(k)).To(BeEmpty())
		Expect(full.current(ctx, foreign)).To(theSameAs(foreign))
	}

	for _, p := range platforms() {
		It(fmt.Sprintf("is never touched on %s, though it has our name, labels and annotations; the refusal clears when it goes", p.name), func(ctx SpecContext) {
			t, foreign := inTheWay(ctx, p, func(object) {})
			log := c.fromNow()
			t.set(ctx, "enabled", "true")
			t.becomes(ctx, refused("ObjectInTheWay", foreign.GetName()))
			t.unset(ctx, "enabled")
			t.becomes(ctx, unexposed())
			t.set(ctx, "enabled", "true")
			t.becomes(ctx, refused("ObjectInTheWay"))
			untouched(ctx, log, p.route, foreign)

			full.remove(ctx, foreign)
			t.becomes(ctx, ready())
			Expect(t.the(ctx, p.route)).To(ownedBy(t.service))
		})
	}

	It("is never touched when it has no label of ours, and the refusal clears all the same", func(ctx SpecContext) {
		t, foreign := inTheWay(ctx, platforms()[0], func(o object) {
			o.SetLabels(nil)
			o.SetAnnotations(nil)
		})
		log := c.fromNow()
		t.set(ctx, "enabled", "true")
		t.becomes(ctx, refused("ObjectInTheWay", foreign.GetName()))
		untouched(ctx, log, ingresses, foreign)

		full.remove(ctx, foreign)
		t.becomes(ctx, ready())
	})

	It("is never touched when it has another owner", func(ctx SpecContext) {
		t, foreign := inTheWay(ctx, platforms()[0], func(o object) {
			owner := full.create(ctx, o.GetNamespace(), "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}")
			o.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, services.GroupVersionKind)})
		})
		log := c.fromNow()
		t.set(ctx, "enabled", "true")
		t.becomes(ctx, refused("ObjectInTheWay"))
		t.remove(ctx)
		untouched(ctx, log, ingresses, foreign)
	})
})
