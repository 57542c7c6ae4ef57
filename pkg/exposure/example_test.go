package exposure_test

import (
	"fmt"
	"strings"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
)

func ExampleCluster_LocalName() {
	fmt.Println(exposure.Cluster{Namespace: "team-a", Name: "demo"}.LocalName("dashboard"))
	// Output: demo-dashboard
}

func ExampleCluster_GlobalName() {
	fmt.Println(exposure.Cluster{Namespace: "c", Name: "a-b"}.GlobalName("tls"))
	fmt.Println(exposure.Cluster{Namespace: "b-c", Name: "a"}.GlobalName("tls"))
	// Output:
	// a-b-c-tls-eo42aczlok
	// a-b-c-tls-3tivfoyc66
}

func ExampleFit() {
	fmt.Println(exposure.Fit("short"))
	fmt.Println(exposure.Fit(strings.Repeat("long", 20)))
	// Output:
	// short
	// longlonglonglonglonglonglonglonglonglonglonglonglong-lkq5zzzig3
}

func ExampleOrigin_URL() {
	dashboard := exposure.Dashboard{Host: "dask.example.com", Path: "/team-a/demo"}
	origin := exposure.Ports{HTTPS: 8443}.Origin(dashboard.Host, true)
	fmt.Println(origin.URL(dashboard.StatusPath()))
	// Output: https://dask.example.com:8443/team-a/demo/status
}

func ExampleRefuse() {
	err := exposure.Refuse(exposure.ReasonUnsupported, "this proxy cannot strip a prefix; set routing: host")

	problem := exposure.ProblemOf(fmt.Errorf("rendering: %w", err))
	fmt.Println(problem.Status, problem.Reason)
	fmt.Println(problem.Message)
	// Output:
	// Refused Unsupported
	// this proxy cannot strip a prefix; set routing: host
}
