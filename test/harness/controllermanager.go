package harness

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// RestartControllerManager returns once a new garbage collector is at work.
// Call it after InstallCRDs: a running one takes up to 30 s to notice a new kind.
func (c *Cluster) RestartControllerManager(ctx context.Context) (err error) {
	if c.controllerManager != nil {
		if err := c.controllerManager.Kill(); err != nil {
			return err
		}
	}
	controllers := "garbage-collector-controller,namespace-controller,clusterrole-aggregation-controller"
	if c.options.ResourceQuota {
		controllers += ",resourcequota-controller"
	}
	c.controllerManager, err = c.StartProcess("kube-controller-manager", Command{
		Program: "kube-controller-manager",
		Args: []string{
			"--kubeconfig=" + c.Admin.Kubeconfig, "--controllers=" + controllers,
			"--leader-elect=false", "--secure-port=0", "--kube-api-qps=2000", "--kube-api-burst=4000",
		},
	})
	if err != nil {
		return err
	}

	// It serves no health check, so it proves itself on an object whose owner never existed.
	orphan := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace:       metav1.NamespaceSystem,
		GenerateName:    "orphan-",
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "gone", UID: uuid.NewUUID()}},
	}}
	if err := c.Client.Create(ctx, orphan); err != nil {
		return err
	}
	return c.controllerManager.Await(ctx, func(ctx context.Context) error { return c.gone(ctx, orphan) })
}

func (c *Cluster) gone(ctx context.Context, object client.Object) error {
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return client.IgnoreNotFound(err)
	}
	return errors.New(object.GetName() + " still exists")
}
