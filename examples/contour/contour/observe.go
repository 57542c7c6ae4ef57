package contour

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

func (contour) Observe(_ exposure.Exposure, plan platform.Plan, live platform.Reader) platform.Observation {
	for _, object := range plan.Objects {
		if !object.Kind.Is(proxyKind()) {
			continue
		}
		if err := checkValid(live, object.Body.GetNamespace(), object.Body.GetName()); err != nil {
			return platform.Observation{NotReady: err}
		}
	}
	return platform.Observation{}
}

func checkValid(live platform.Reader, namespace, name string) error {
	proxy, err := platform.Get[httpProxy](live, proxyKind(), namespace, name)
	if err != nil {
		return err
	}
	valid := verdict(proxy)
	if valid == nil {
		return exposure.Wait(exposure.ReasonRouteNotAdmitted,
			"Contour has not taken up the HTTPProxy %s; if this lasts, ask an admin to check that it runs and that contour.className is its class", name)
	}
	if valid.Status == metav1.ConditionTrue {
		return nil
	}
	cause := valid.Message
	if len(valid.Errors) > 0 {
		cause = valid.Errors[0].Message
	}
	return exposure.Wait(exposure.ReasonRouteRejected, "Contour rejects the HTTPProxy %s until this is fixed: %s", name, cause)
}

// verdict returns what Contour says about the present spec, or nil.
func verdict(proxy *httpProxy) *condition {
	if proxy == nil {
		return nil
	}
	for _, c := range proxy.Status.Conditions {
		if c.Type == "Valid" && c.ObservedGeneration == proxy.Generation {
			return &c
		}
	}
	return nil
}
