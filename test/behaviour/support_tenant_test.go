package behaviour_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

// tenant is one DaskCluster, as its user sees it.
type tenant struct {
	world           world
	namespace, name string
	dask            object
	service         *corev1.Service
}

func (w world) namespace(ctx context.Context) string {
	GinkgoHelper()
	return must(w.CreateNamespace(ctx, nil))
}

func namespaceNamed(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// labelNamespace takes the labels as JSON, in which null removes one.
func (w world) labelNamespace(ctx context.Context, name, labels string) {
	GinkgoHelper()
	patch := client.RawPatch(client.Merge.Type(), []byte(`{"metadata": {"labels": `+labels+`}}`))
	Expect(w.Client.Patch(ctx, namespaceNamed(name), patch)).To(Succeed())
}

// expose makes a running cluster that has opted in, alone in a new namespace.
func (w world) expose(ctx context.Context, options ...harness.DaskOption) *tenant {
	GinkgoHelper()
	return w.launch(ctx, w.namespace(ctx), "etl", append([]harness.DaskOption{harness.Enabled()}, options...)...)
}

// launch makes a running cluster.
func (w world) launch(ctx context.Context, namespace, name string, options ...harness.DaskOption) *tenant {
	GinkgoHelper()
	return w.submit(ctx, harness.NewDaskCluster(namespace, name, options...)).start(ctx, harness.Endpoints{})
}

// submit makes a DaskCluster that the operator has yet to see.
func (w world) submit(ctx context.Context, dask object) *tenant {
	GinkgoHelper()
	Expect(w.Client.Create(ctx, dask)).To(Succeed())
	// Left there, it would be served by the controllers of later specs.
	DeferCleanup(func(ctx SpecContext) error { return client.IgnoreNotFound(w.Client.Delete(ctx, dask)) })
	return &tenant{world: w, namespace: dask.GetNamespace(), name: dask.GetName(), dask: dask}
}

// start stands in for the operator.
func (t *tenant) start(ctx context.Context, endpoints harness.Endpoints) *tenant {
	GinkgoHelper()
	t.service = must(t.world.CreateService(ctx, t.dask))
	t.setEndpoints(ctx, endpoints)
	return t
}

func (t *tenant) setEndpoints(ctx context.Context, endpoints harness.Endpoints) {
	GinkgoHelper()
	Expect(t.world.SetEndpoints(ctx, t.service, endpoints)).To(Succeed())
}

func (t *tenant) set(ctx context.Context, key, value string) {
	GinkgoHelper()
	Expect(t.world.Annotate(ctx, t.dask, key, value)).To(Succeed())
}

func (t *tenant) unset(ctx context.Context, key string) {
	GinkgoHelper()
	Expect(t.world.Unannotate(ctx, t.dask, key)).To(Succeed())
}

func (t *tenant) remove(ctx context.Context) {
	GinkgoHelper()
	t.world.remove(ctx, t.dask)
}

// host is what the default template gives.
func (t *tenant) host() string { return t.hostNamed(t.name) }

// hostNamed is a host that the default allowedHosts admit.
func (t *tenant) hostNamed(name string) string { return name + "-" + t.namespace + "." + domain }

// path is the prefix under path routing.
func (t *tenant) path() string { return "/" + t.namespace + "/" + t.name }

func (t *tenant) status(ctx context.Context) (harness.Status, error) {
	return t.world.Status(ctx, t.dask)
}

// becomes waits for a status, and returns it.
func (t *tenant) becomes(ctx context.Context, matchers ...types.GomegaMatcher) (status harness.Status) {
	GinkgoHelper()
	Eventually(ctx, func(ctx context.Context) (_ harness.Status, err error) {
		status, err = t.status(ctx)
		return status, err
	}).Should(And(matchers...))
	return status
}

// made returns what the controller has made for this cluster, in any namespace.
func (t *tenant) made(ctx context.Context, kinds ...kind) (objects []object) {
	GinkgoHelper()
	for _, k := range kinds {
		mine := annotated(HaveKeyWithValue(harness.Prefix+"cluster", t.namespace+"/"+t.name))
		if k == trackers {
			mine = at(".spec.cluster.uid", string(t.dask.GetUID()))
		}
		objects = append(objects, where(t.world.list(ctx, k), mine)...)
	}
	return objects
}

// objects is made, for Eventually to call.
func (t *tenant) objects(kinds ...kind) func(context.Context) []object {
	return func(ctx context.Context) []object { return t.made(ctx, kinds...) }
}

// the waits until there is exactly one object of a kind.
func (t *tenant) the(ctx context.Context, k kind) object {
	GinkgoHelper()
	var found []object
	Eventually(ctx, func(ctx context.Context) []object {
		found = t.made(ctx, k)
		return found
	}).Should(HaveLen(1), "the cluster should have one "+k.Kind)
	return found[0]
}

type event struct{ Type, Reason, Note string }

// events are those on the DaskCluster, oldest first.
func (t *tenant) events(ctx context.Context) ([]event, error) {
	var list eventsv1.EventList
	if err := t.world.Client.List(ctx, &list, client.InNamespace(t.namespace)); err != nil {
		return nil, err
	}
	slices.SortFunc(list.Items, func(a, b eventsv1.Event) int { return a.EventTime.Compare(b.EventTime.Time) })
	var events []event
	for _, e := range list.Items {
		if e.Regarding.UID == t.dask.GetUID() {
			events = append(events, event{e.Type, e.Reason, e.Note})
		}
	}
	return events, nil
}

// settles waits for Ready and for its Event, which is the last write for a new cluster.
func (t *tenant) settles(ctx context.Context) harness.Status {
	GinkgoHelper()
	status := t.becomes(ctx, ready())
	Eventually(ctx, t.events).Should(ContainElement(HaveField("Reason", "Ready")))
	return status
}

func ready() types.GomegaMatcher {
	return whole(And(HaveField("Status", "Ready"), HaveField("Reason", ""), HaveField("Message", ""), HaveField("DashboardURL", HaveSuffix("/status"))))
}

func pending(reason string, words ...string) types.GomegaMatcher {
	return whole(And(HaveField("Status", "Pending"), explained(reason, words)))
}

func refused(reason string, words ...string) types.GomegaMatcher {
	return whole(And(HaveField("Status", "Refused"), explained(reason, words), HaveField("DashboardURL", ""), HaveField("SchedulerURL", "")))
}

// unexposed is the status of a cluster that has not opted in.
func unexposed() types.GomegaMatcher { return Equal(harness.Status{}) }

func on(platform string) types.GomegaMatcher { return whole(HaveField("Platform", platform)) }

func withURL(url string) types.GomegaMatcher { return whole(HaveField("DashboardURL", url)) }

func explained(reason string, words []string) types.GomegaMatcher {
	return And(HaveField("Reason", reason), HaveField("Message", And(MatchRegexp(`^[^\n]+$`), mentions(words...))))
}

func mentions(words ...string) types.GomegaMatcher {
	var matchers []types.GomegaMatcher
	for _, word := range words {
		matchers = append(matchers, ContainSubstring(word))
	}
	return And(matchers...)
}

// whole makes a failure show the whole status, whose message usually tells what went wrong.
func whole(matcher types.GomegaMatcher) types.GomegaMatcher { return wholeMatcher{matcher} }

type wholeMatcher struct{ types.GomegaMatcher }

func (m wholeMatcher) FailureMessage(actual any) string {
	status, _ := formatObjects(actual)
	return status + "\n" + m.GomegaMatcher.FailureMessage(actual)
}
