package platform_test

import (
	"fmt"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
	"github.com/dask-ingress/dask-ingress/pkg/platform/platformtest"
)

// tiny is a whole platform, for an imaginary proxy that maps a host to a Service.
type tiny struct{}

func mappingKind() platform.Kind {
	return platform.Kind{Group: "example.com", Name: "Mapping", Resource: "mappings", Versions: []string{"v1"}}
}

func (tiny) Describe() platform.Description {
	return platform.Description{Name: "tiny", Kinds: []platform.Kind{mappingKind()}}
}

func (p tiny) Configure(platform.Settings) (platform.Platform, error) { return p, nil }

func (tiny) Detect(facts platform.Facts) (string, error) {
	if served, err := platform.Served(facts, mappingKind()); !served {
		return "", err
	}
	return "mappings.example.com is served", nil
}

func (tiny) Render(e exposure.Exposure, _ platform.Facts) (platform.Plan, error) {
	if e.Auth.Enabled() || len(e.AllowFrom) > 0 {
		return platform.Plan{}, exposure.Refuse(exposure.ReasonCannotProtect, "tiny keeps nobody out; choose another platform")
	}
	if e.TLS.Enabled() || e.Dashboard.Path != "" || e.Scheduler != nil {
		return platform.Plan{}, exposure.Refuse(exposure.ReasonUnsupported, "tiny routes plain HTTP by host; choose another platform")
	}
	if err := platform.RequireHosts(e); err != nil {
		return platform.Plan{}, err
	}
	annotations, err := platform.Annotations{}.Merge(e)
	if err != nil {
		return platform.Plan{}, err
	}
	mapping := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{
		"host":    e.Dashboard.Host,
		"backend": fmt.Sprintf("%s:%d", e.Service, e.Dashboard.Port.Number),
	}}}
	mapping.SetNamespace(e.Cluster.Namespace)
	mapping.SetName(e.Cluster.LocalName("dashboard"))
	mapping.SetAnnotations(annotations)
	return platform.Plan{
		Objects:   []platform.Object{{Kind: mappingKind(), Role: platform.RoleRoute, Body: mapping}},
		Dashboard: e.Ports.Origin(e.Dashboard.Host, false),
	}, nil
}

// Observe has nothing to wait for, since this proxy reports no status.
func (tiny) Observe(exposure.Exposure, platform.Plan, platform.Reader) platform.Observation {
	return platform.Observation{}
}

func Example() {
	e := platformtest.Exposure()
	facts, _ := platform.Assume(tiny{})

	plan, _ := tiny{}.Render(e, facts)
	fmt.Println(plan.Objects[0].Kind, plan.Objects[0].Body.GetName())
	fmt.Println(plan.Dashboard.URL(e.Dashboard.StatusPath()))

	e.Auth.Mode = exposure.AuthForward
	_, err := tiny{}.Render(e, facts)
	fmt.Println(err)
	// Output:
	// mappings.example.com demo-dashboard
	// http://demo-team-a.dask.example.com/status
	// tiny keeps nobody out; choose another platform
}

func ExampleAnnotations_Merge() {
	own := platform.Annotations{
		Defaults: map[string]string{"timeout": "1h"},
		Required: map[string]string{"websockets": "on"},
	}
	fmt.Println(own.Merge(exposure.Exposure{
		Annotations:       map[string]string{"timeout": "8h"},
		TenantAnnotations: map[string]string{"timeout": "99h", "team": "ml"},
	}))
	// Output: map[team:ml timeout:8h websockets:on] <nil>
}

func ExampleSnapshot() {
	kind := platform.Kind{Group: "networking.k8s.io", Name: "IngressClass", Resource: "ingressclasses", Versions: []string{"v1"}}
	facts := platform.Snapshot{Objects: []platform.Object{{Kind: kind, Body: &networkingv1.IngressClass{
		ObjectMeta: metav1.ObjectMeta{Name: "public"},
		Spec:       networkingv1.IngressClassSpec{Controller: "traefik.io/ingress-controller"},
	}}}}

	class, _ := platform.Get[networkingv1.IngressClass](facts, kind, "", "public")
	fmt.Println(class.Spec.Controller)
	// Output: traefik.io/ingress-controller
}
