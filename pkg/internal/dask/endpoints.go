package dask

import (
	"encoding/json"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// EndpointSliceKind is the EndpointSlice.
func EndpointSliceKind() platform.Kind {
	return platform.Kind{Group: discoveryv1.GroupName, Name: "EndpointSlice", Resource: "endpointslices", Versions: []string{"v1"}}
}

// Endpoints is an EndpointSlice of a scheduler's Service.
type Endpoints struct {
	Service string
	// ServiceUID is empty for a slice that no Service owns.
	ServiceUID types.UID
	// ReadyPorts names the Service's ports that lead to a ready pod. A port
	// whose targetPort matches none of the pod's is missing from the slice.
	ReadyPorts []string
}

// Serves reports whether traffic to port would reach a ready pod.
func (e *Endpoints) Serves(port exposure.Port) bool {
	return slices.Contains(e.ReadyPorts, port.Name)
}

// DecodeEndpoints reads an EndpointSlice from JSON.
func DecodeEndpoints(data []byte) (*Endpoints, error) {
	var slice discoveryv1.EndpointSlice
	if err := json.Unmarshal(data, &slice); err != nil {
		return nil, err
	}
	endpoints := &Endpoints{Service: slice.Labels[discoveryv1.LabelServiceName]}
	for _, owner := range slice.OwnerReferences {
		if owner.Kind == ServiceKind().Name {
			endpoints.ServiceUID = owner.UID
		}
	}
	if slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) }) {
		for _, port := range slice.Ports {
			endpoints.ReadyPorts = append(endpoints.ReadyPorts, ptr.Deref(port.Name, ""))
		}
	}
	return endpoints, nil
}
