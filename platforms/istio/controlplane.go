package istio

import (
	"slices"
	"strings"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// ReasonMeshNotReady means that OpenShift Service Mesh 2 is installed, and no
// ServiceMeshControlPlane is ready. Wait for it, or add its namespace to istio.searchNamespaces.
const ReasonMeshNotReady exposure.Reason = "MeshNotReady"

func controlPlaneKind() platform.Kind {
	return platform.Kind{Group: "maistra.io", Name: "ServiceMeshControlPlane", Resource: "servicemeshcontrolplanes", Versions: []string{"v2"}}
}

// controlPlane is the part of a ServiceMeshControlPlane that tells its readiness.
type controlPlane struct {
	Status struct {
		Readiness struct {
			Components struct {
				Ready   []string `json:"ready"`
				Pending []string `json:"pending"`
				Unready []string `json:"unready"`
			} `json:"components"`
		} `json:"readiness"`
	} `json:"status"`
}

func (c *controlPlane) ready() bool {
	components := c.Status.Readiness.Components
	return len(components.Ready) > 0 && len(components.Pending) == 0 && len(components.Unready) == 0
}

func (s settings) awaitControlPlane(facts platform.Facts) error {
	if served, err := platform.Served(facts, controlPlaneKind()); err != nil || !served {
		return err
	}
	namespaces := s.searched()
	if s.GatewayNamespace != "" && !slices.Contains(namespaces, s.GatewayNamespace) {
		namespaces = append([]string{s.GatewayNamespace}, namespaces...)
	}
	for _, namespace := range namespaces {
		planes, err := platform.List[controlPlane](facts, platform.Query{Kind: controlPlaneKind(), Namespace: namespace, Status: true})
		if err != nil || slices.ContainsFunc(planes, (*controlPlane).ready) {
			return err
		}
	}
	return exposure.Wait(ReasonMeshNotReady,
		"no ServiceMeshControlPlane is ready in %s; wait for the mesh, or ask an admin to add its namespace to istio.searchNamespaces",
		strings.Join(namespaces, " or "))
}
