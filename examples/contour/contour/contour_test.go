package contour_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/dask-ingress/dask-ingress/examples/contour/contour"
	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
	"github.com/dask-ingress/dask-ingress/pkg/platform/platformtest"
)

func TestConformance(t *testing.T) {
	platformtest.Run(t, contour.New(), platformtest.Options{
		Settings: "className: public",
		Supports: []platformtest.Feature{
			platformtest.AllowFrom, platformtest.Issuer, platformtest.SecretName, platformtest.ExternalTLS,
			platformtest.SchedulerEndpoint, platformtest.Annotations,
		},
		Admit: func(route platform.Object) { setCondition(t, route, `{type: Valid, status: "True"}`) },
	})
}

func TestGolden(t *testing.T) {
	platformtest.Golden(t, contour.New(), "testdata")
}

func TestDetectedWhereHTTPProxyIsServed(t *testing.T) {
	facts, _ := platform.Assume(contour.New())
	if evidence, err := contour.New().Detect(facts); err != nil || evidence != "httpproxies.projectcontour.io is served" {
		t.Errorf("got %q and %v", evidence, err)
	}
}

func TestBadClassNamesItsKey(t *testing.T) {
	if _, err := contour.New().Configure(platformtest.Settings("className: a b")); err == nil || !strings.HasPrefix(err.Error(), "className: ") {
		t.Errorf("got %v", err)
	}
}

func TestPendingUntilTheCurrentSpecIsValid(t *testing.T) {
	for name, c := range map[string]struct {
		condition string
		reason    exposure.Reason
		message   string
	}{
		"an earlier spec was valid": {`{type: Valid, status: "True", observedGeneration: 1}`, exposure.ReasonRouteNotAdmitted, "demo-dashboard"},
		"the spec is invalid": {
			`{type: Valid, status: "False", observedGeneration: 2, errors: [{message: Secret not found}]}`,
			exposure.ReasonRouteRejected, "Secret not found",
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := platformtest.Exposure()
			plan, err := contour.New().Render(e, platform.Snapshot{})
			must(t, err)
			plan.Objects[0].Body.SetGeneration(2)
			setCondition(t, plan.Objects[0], c.condition)
			problem := exposure.ProblemOf(contour.New().Observe(e, plan, platform.Snapshot{Objects: plan.Objects}).NotReady)
			if problem == nil || problem.Reason != c.reason || !strings.Contains(problem.Message, c.message) {
				t.Errorf("got %#v", problem)
			}
		})
	}
}

func setCondition(t *testing.T, route platform.Object, condition string) {
	t.Helper()
	var status map[string]any
	must(t, yaml.Unmarshal([]byte("conditions: ["+condition+"]"), &status))
	route.Body.(*unstructured.Unstructured).Object["status"] = status
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
