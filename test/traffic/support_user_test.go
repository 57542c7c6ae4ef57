package traffic_test

import (
	"context"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

// daskCluster is a user's cluster.
type daskCluster struct {
	*unstructured.Unstructured

	service *corev1.Service
}

func newNamespace(ctx context.Context) string {
	GinkgoHelper()
	return must(cluster.CreateNamespace(ctx, nil))
}

// expose creates a cluster that opts in.
func expose(ctx context.Context, namespace, name string, behind harness.Endpoints, options ...harness.DaskOption) daskCluster {
	GinkgoHelper()
	return create(ctx, harness.NewDaskCluster(namespace, name, append(options, harness.Enabled())...), behind)
}

// create makes a cluster that lasts until the end of the spec.
func create(ctx context.Context, object *unstructured.Unstructured, behind harness.Endpoints) daskCluster {
	GinkgoHelper()
	Expect(cluster.EnsureNamespace(ctx, object.GetNamespace())).To(Succeed())
	d := daskCluster{Unstructured: object, service: must(cluster.CreateDaskCluster(ctx, object, behind))}
	DeferCleanup(d.delete)
	return d
}

// delete returns once the name is free again.
func (d daskCluster) delete(ctx context.Context) {
	GinkgoHelper()
	Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, d.Unstructured))).To(Succeed())
	Eventually(ctx, func() error {
		return cluster.Client.Get(ctx, client.ObjectKeyFromObject(d.service), &corev1.Service{})
	}).Should(MatchError(apierrors.IsNotFound, "not found"))
}

// await returns the first status that matches.
func (d daskCluster) await(ctx context.Context, matcher types.GomegaMatcher) (status harness.Status) {
	GinkgoHelper()
	Eventually(ctx, func() (_ harness.Status, err error) {
		status, err = cluster.Status(ctx, d.Unstructured)
		return status, err
	}).Should(matcher, func() string { return "The status is " + status.Status + ": " + status.Message })
	return status
}

// url waits for Ready. Traefik may take a moment longer, since it reports nothing of use on an Ingress.
func (d daskCluster) url(ctx context.Context) string {
	GinkgoHelper()
	return d.await(ctx, HaveField("Status", "Ready")).DashboardURL
}

// workingURL also waits for the page, its assets and its websocket.
func (d daskCluster) workingURL(ctx context.Context, as harness.WebClient) string {
	GinkgoHelper()
	url := d.url(ctx)
	Eventually(ctx, as.CheckDashboard).WithArguments(url).Should(Succeed())
	return url
}

// root returns a dashboard's URL up to its prefix, with no slash at the end.
func root(url string) string { return strings.TrimSuffix(url, "/status") }

// statusFor returns a function that fetches a URL and follows no redirect.
func statusFor(as harness.WebClient, url string) func(context.Context) (int, error) {
	as.NoRedirects = true
	return func(ctx context.Context) (int, error) {
		page, err := as.Get(ctx, url)
		return page.Status, err
	}
}

// landOn matches a page that was served at url.
func landOn(url string) types.GomegaMatcher {
	return WithTransform(func(page harness.Page) harness.StatusError {
		return harness.StatusError{URL: page.URL.String(), Status: page.Status}
	}, Equal(harness.StatusError{URL: url, Status: http.StatusOK}))
}

// failWithStatus matches the error of a refused page or websocket.
func failWithStatus(status int) types.GomegaMatcher {
	return And(BeAssignableToTypeOf(&harness.StatusError{}), HaveField("Status", status))
}
