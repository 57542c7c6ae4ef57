package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

// script is the writes that the controller made for cluster 0, to be made again for others.
type script struct {
	serviceUID string
	objects    []scripted
	event      scripted
	// ready is the patch that publishes the status.
	ready string
	// pendingShare is the part of the clusters that were Pending first.
	pendingShare float64
}

type scripted struct {
	resource schema.GroupVersionResource
	body     string
}

// recordScript copies what a running controller has made for cluster 0.
func (w *world) recordScript(ctx context.Context) (*script, error) {
	s := &script{}
	for _, made := range w.bench.platform.made {
		key := routeKeyOf(0)
		object, err := w.admin.Resource(made).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		s.serviceUID = string(object.GetOwnerReferences()[0].UID)
		delete(object.Object, "status")
		if s.objects, err = appendScripted(s.objects, made, object); err != nil {
			return nil, err
		}
	}

	var events eventsv1.EventList
	err := harness.Until(ctx, func(ctx context.Context) error {
		err := w.Client.List(ctx, &events, client.InNamespace(keyOf(0).Namespace), client.MatchingFields{"regarding.name": keyOf(0).Name})
		if err == nil && len(events.Items) == 0 {
			err = fmt.Errorf("%s has no Event", keyOf(0))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	event, err := appendScripted(nil, resource(eventsv1.GroupName, "events"), &events.Items[0])
	if err != nil {
		return nil, err
	}
	s.event = event[0]

	status, err := w.Status(ctx, daskCluster(0))
	s.ready = fmt.Sprintf(`{"metadata":{"annotations":{"%[1]sstatus":"Ready","%[1]sdashboard-url":%[2]q,"%[1]splatform":%[3]q}}}`,
		harness.Prefix, status.DashboardURL, status.Platform)
	return s, err
}

func appendScripted(to []scripted, of schema.GroupVersionResource, object client.Object) ([]scripted, error) {
	object.SetUID("")
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	body, err := json.Marshal(object)
	return append(to, scripted{of, string(body)}), err
}

// bareClient has no rate limit, no cache and no watch, and does not decode replies.
type bareClient struct {
	rest rest.Interface
	*script
}

// bareClient acts as a user like the controller's, so that the audit log costs both the same.
func (w *world) bareClient(s *script) (*bareClient, error) {
	user, err := w.User("baseline", "system:masters")
	if err != nil {
		return nil, err
	}
	raw, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(user.Config))
	return &bareClient{rest: raw, script: s}, err
}

func (c *bareClient) rename(text string, i int, service *corev1.Service) []byte {
	from, to := keyOf(0), keyOf(i)
	return []byte(strings.NewReplacer(from.Name, to.Name, from.Namespace, to.Namespace, c.serviceUID, string(service.UID)).Replace(text))
}

func (c *bareClient) post(ctx context.Context, object scripted, i int, service *corev1.Service) error {
	return c.rest.Post().AbsPath("/apis", path.Join(object.resource.Group, object.resource.Version)).
		Namespace(keyOf(i).Namespace).Resource(object.resource.Resource).
		SetHeader("Content-Type", "application/json").Body(c.rename(object.body, i, service)).Do(ctx).Error()
}

func (c *bareClient) createObjects(ctx context.Context, i int, service *corev1.Service) error {
	for _, object := range c.objects {
		if err := c.post(ctx, object, i, service); err != nil {
			return err
		}
	}
	return nil
}

// expose makes the controller's writes for one cluster, without waiting for anything in between.
func (c *bareClient) expose(ctx context.Context, i int, service *corev1.Service) error {
	if err := c.createObjects(ctx, i, service); err != nil {
		return err
	}
	patches := []string{c.ready}
	if int(float64(i+1)*c.pendingShare) > int(float64(i)*c.pendingShare) {
		patches = []string{strings.Replace(c.ready, "Ready", "Pending", 1), c.ready}
	}
	clusters := daskClusters()
	for _, patch := range patches {
		err := c.rest.Patch(types.MergePatchType).AbsPath("/apis", clusters.Group, clusters.Version).
			Namespace(keyOf(i).Namespace).Resource(clusters.Resource).Name(keyOf(i).Name).
			Body(c.rename(patch, i, service)).Do(ctx).Error()
		if err != nil {
			return err
		}
	}
	return c.post(ctx, c.event, i, service)
}

// without returns the script with text taken out of its objects.
func (s script) without(text string) *script {
	objects := make([]scripted, len(s.objects))
	for i, object := range s.objects {
		objects[i] = scripted{object.resource, strings.Replace(object.body, text, "", 1)}
	}
	s.objects = objects
	return &s
}
