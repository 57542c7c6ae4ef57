package platform_test

import (
	"strings"
	"testing"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
	"github.com/dask-ingress/dask-ingress/pkg/platform/platformtest"
)

func TestTheExampleConforms(t *testing.T) {
	platformtest.Run(t, tiny{}, platformtest.Options{})
}

func TestMerge(t *testing.T) {
	type entries = map[string]string
	own := platform.Annotations{
		Defaults: entries{"proxy/timeout": "1h"},
		Required: entries{"proxy/auth": "on"},
		Steers:   func(key string) bool { return strings.HasPrefix(key, "proxy/") },
	}
	for name, c := range map[string]struct {
		admin, tenant entries
		protected     bool
		// want is nil for a refusal.
		want entries
	}{
		"the admin overrides a default":      {admin: entries{"proxy/timeout": "2h"}, want: entries{"proxy/timeout": "2h", "proxy/auth": "on"}},
		"the admin repeats what is required": {admin: entries{"proxy/auth": "on"}, want: entries{"proxy/timeout": "1h", "proxy/auth": "on"}},
		"the admin undoes what is required":  {admin: entries{"proxy/auth": "off"}},
		"a tenant overrides nobody": {
			admin: entries{"team": "a"}, tenant: entries{"team": "b", "proxy/timeout": "9h", "proxy/auth": "off"}, protected: true,
			want: entries{"team": "a", "proxy/timeout": "1h", "proxy/auth": "on"},
		},
		"a tenant steers an open route":     {tenant: entries{"proxy/x": "y"}, want: entries{"proxy/x": "y", "proxy/timeout": "1h", "proxy/auth": "on"}},
		"a tenant steers a protected route": {tenant: entries{"proxy/x": "y"}, protected: true},
	} {
		t.Run(name, func(t *testing.T) {
			e := exposure.Exposure{Annotations: c.admin, TenantAnnotations: c.tenant}
			if c.protected {
				e.Auth.Mode = exposure.AuthForward
			}
			got, err := own.Merge(e)
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
			if c.want == nil {
				wantProblem(t, err, exposure.Refused, exposure.ReasonAnnotationConflict)
			}
		})
	}
}

func wantProblem(t *testing.T, err error, status exposure.Status, reason exposure.Reason) {
	t.Helper()
	if problem := exposure.ProblemOf(err); problem == nil || problem.Status != status || problem.Reason != reason {
		t.Errorf("got %#v, want %s and %s", err, status, reason)
	}
}

func TestSnapshotAnswersQueriesInOrder(t *testing.T) {
	object := func(kind platform.Kind, namespace, name string) platform.Object {
		return platform.Object{Kind: kind, Body: &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}}
	}
	kind := mappingKind()
	facts := platform.Snapshot{Objects: []platform.Object{
		object(kind, "b", "x"), object(kind, "a", "y"), object(kind, "a", "x"), object(platform.CertificateKind(), "a", "z"),
	}}
	for want, query := range map[string]platform.Query{
		"a/x a/y b/x": {Kind: kind},
		"a/x a/y":     {Kind: kind, Namespace: "a"},
		"a/x b/x":     {Kind: kind, Name: "x"},
		"":            {Kind: kind, Namespace: "a", Name: "z"},
	} {
		found, err := platform.List[metav1.PartialObjectMetadata](facts, query)
		var names []string
		for _, object := range found {
			names = append(names, object.Namespace+"/"+object.Name)
		}
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("%+v: got %q and %v, want %q", query, got, err, want)
		}
	}
	if found, err := platform.Get[metav1.PartialObjectMetadata](facts, kind, "b", "y"); found != nil || err != nil {
		t.Errorf("got %v and %v for an object that does not exist", found, err)
	}
}

func TestRequireGivesTheServedVersionOrWaits(t *testing.T) {
	old := mappingKind()
	old.Versions = []string{"v1beta1"}
	facts := platform.Snapshot{Kinds: []platform.Kind{old}}
	if version, err := platform.Require(facts, mappingKind()); version != "v1beta1" || err != nil {
		t.Errorf("got %q and %v", version, err)
	}
	if served, err := platform.Served(facts, mappingKind(), platform.CertificateKind()); served || err != nil {
		t.Errorf("got %v and %v where one kind of two is served", served, err)
	}
	_, err := platform.Require(facts, platform.CertificateKind())
	wantProblem(t, err, exposure.Pending, exposure.ReasonAPIMissing)
}

func TestRequireHostsCoversTheScheduler(t *testing.T) {
	e := platformtest.Exposure()
	e.Scheduler = &exposure.Scheduler{}
	wantProblem(t, platform.RequireHosts(e), exposure.Refused, exposure.ReasonNoDomain)
}

func TestCertificateTakesALongHost(t *testing.T) {
	host := strings.Repeat("a", 63) + ".dask.example.com"
	object := platform.Certificate("team-a", "demo-tls", host, exposure.Issuer{Name: "ca"})
	spec := object.Body.(*certmanagerv1.Certificate).Spec
	if object.Role != platform.RoleCertificate || spec.CommonName != "" || !cmp.Equal(spec.DNSNames, []string{host}) || spec.SecretName != "demo-tls" {
		t.Errorf("got the role %s and %+v", object.Role, spec)
	}
}
