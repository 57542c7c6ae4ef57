package doctor

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/dask-ingress/dask-ingress/pkg/internal/dask"
)

// The operator makes a cluster's Service and scheduler once, and never updates or restores them.
const recreate = "create the cluster anew"

// service returns nil, with a finding, unless the cluster has a Service that counts.
func (p patient) service(ctx context.Context) *corev1.Service {
	c, name := p.check("service"), dask.ServiceName(p.cluster.Name)
	service, err := p.typed.CoreV1().Services(p.cluster.Namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		c.add(Failed, "the Service "+name+" does not exist", "check that the Dask operator runs; if the Service was deleted, "+recreate)
	case c.trouble(err, "get the Service "+name):
	case dask.ServiceOf(service).ClusterUID != p.cluster.UID:
		c.add(Failed, fmt.Sprintf("the Service %s is not controlled by this cluster, or lacks the label %s", name, dask.SchedulerSelector),
			"delete that Service, and "+recreate)
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		c.add(Failed, "the Service "+name+" is an ExternalName", "set spec.scheduler.service.type to ClusterIP, and "+recreate)
	default:
		c.ok("%s belongs to this cluster", name)
		return service
	}
	return nil
}

func (p patient) selector(ctx context.Context, service *corev1.Service) {
	c := p.check("selector")
	usual := labels.Set{dask.ClusterNameLabel: p.cluster.Name, dask.ComponentLabel: dask.SchedulerComponent}
	given := labels.Set(service.Spec.Selector)
	fix := fmt.Sprintf("correct spec.scheduler.service.selector, and for now run: kubectl set selector service/%s -n %s %s",
		service.Name, service.Namespace, usual)

	// The operator's own labels are known without a look at any pod.
	for key, value := range usual {
		if given.Has(key) && given[key] != value {
			c.add(Failed, fmt.Sprintf("the Service's selector %s matches no scheduler of this cluster", given), fix)
			return
		}
	}
	if len(given) == 0 {
		c.add(Failed, "the Service has no selector, so it matches no scheduler", fix)
		return
	}
	schedulers, err := p.pods(ctx, usual)
	if c.trouble(err, "list pods") {
		return
	}
	selected, err := p.pods(ctx, given)
	if c.trouble(err, "list pods") {
		return
	}
	isScheduler := func(pod corev1.Pod) bool { return usual.AsSelector().Matches(labels.Set(pod.Labels)) }
	stranger := slices.IndexFunc(selected, func(pod corev1.Pod) bool { return !isScheduler(pod) })
	switch {
	case len(schedulers) > 0 && !slices.ContainsFunc(selected, isScheduler):
		c.add(Failed, fmt.Sprintf("the Service's selector %s matches no scheduler of this cluster, whose pod has the labels %s",
			given, labels.Set(schedulers[0].Labels)), fix)
	case stranger >= 0:
		c.add(Failed, fmt.Sprintf("the Service's selector %s also matches the pod %s, which is not this cluster's scheduler", given, selected[stranger].Name), fix)
	case len(schedulers) == 0:
		c.add(Warning, "the scheduler has no pod to try the selector on",
			fmt.Sprintf("find the cause with: kubectl describe deployment/%s -n %s", service.Name, service.Namespace))
	default:
		c.ok("it matches the pod %s", selected[0].Name)
		p.targets(service, &selected[0])
	}
}

func (p patient) pods(ctx context.Context, matching labels.Set) ([]corev1.Pod, error) {
	list, err := p.typed.CoreV1().Pods(p.cluster.Namespace).List(ctx, metav1.ListOptions{LabelSelector: matching.String()})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }), nil
}

// targets finds a Service port that leads nowhere, which Kubernetes passes over in silence.
func (p patient) targets(service *corev1.Service, pod *corev1.Pod) {
	var names []string
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		for _, port := range container.Ports {
			names = append(names, port.Name)
		}
	}
	for _, port := range service.Spec.Ports {
		if target := port.TargetPort; target.Type == intstr.String && !slices.Contains(names, target.StrVal) {
			p.check("ports").add(Failed, fmt.Sprintf("the Service's port %d leads to %q, and the scheduler's pod has no port of that name", port.Port, target.StrVal),
				"make targetPort and the container port's name agree, and "+recreate)
		}
	}
}

func (p patient) endpoints(ctx context.Context, service *corev1.Service) {
	c := p.check("endpoints")
	list, err := p.typed.DiscoveryV1().EndpointSlices(service.Namespace).List(ctx,
		metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service.Name})
	if c.trouble(err, "list EndpointSlices") {
		return
	}
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			if ready := endpoint.Conditions.Ready; ready == nil || *ready {
				c.ok("the Service has a ready endpoint")
				return
			}
		}
	}
	c.add(Failed, "the Service has no ready endpoint", fmt.Sprintf("see why the scheduler is not ready with: kubectl describe pods -n %s -l %s=%s,%s",
		service.Namespace, dask.ClusterNameLabel, p.cluster.Name, dask.SchedulerSelector))
}
