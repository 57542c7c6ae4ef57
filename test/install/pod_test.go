package install_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

// This file is a STAND-IN for the kubelet: it runs a pod's one container as a process on this machine.

// container is what a pod's process starts with. Its volumes are in a temporary folder.
type container struct {
	args, env []string
	identity  harness.Identity
}

func prepare(ctx context.Context, namespace string, pod corev1.PodSpec) container {
	GinkgoHelper()
	Expect(pod.Containers).To(HaveLen(1))
	spec := pod.Containers[0]
	relocate := strings.NewReplacer("/etc/dask-ingress", filepath.Join(GinkgoT().TempDir(), "dask-ingress"))

	for _, mount := range spec.VolumeMounts {
		volume := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		for name, content := range filesOf(ctx, namespace, volume.ConfigMap) {
			if name == "config.yaml" {
				content = relocate.Replace(content)
			}
			file := filepath.Join(relocate.Replace(mount.MountPath), name)
			Expect(os.MkdirAll(filepath.Dir(file), 0o700)).To(Succeed())
			Expect(os.WriteFile(file, []byte(content), 0o600)).To(Succeed())
		}
	}

	c := container{identity: must(cluster.ServiceAccount(ctx, namespace, pod.ServiceAccountName))}
	for _, arg := range spec.Args {
		c.args = append(c.args, relocate.Replace(arg))
	}
	for _, variable := range spec.Env {
		if from := variable.ValueFrom; from != nil {
			Expect(from.ResourceFieldRef).To(HaveField("Resource", "limits.memory"))
			variable.Value = spec.Resources.Limits.Memory().AsDec().String()
		}
		c.env = append(c.env, variable.Name+"="+variable.Value)
	}
	return c
}

func filesOf(ctx context.Context, namespace string, source *corev1.ConfigMapVolumeSource) map[string]string {
	GinkgoHelper()
	var configMap corev1.ConfigMap
	Expect(cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: source.Name}, &configMap)).To(Succeed())
	files := map[string]string{}
	for key, content := range configMap.BinaryData {
		files[key] = string(content)
	}
	for key, content := range configMap.Data {
		files[key] = content
	}
	if len(source.Items) == 0 {
		return files
	}
	chosen := map[string]string{}
	for _, item := range source.Items {
		Expect(files).To(HaveKey(item.Key))
		chosen[item.Path] = files[item.Key]
	}
	return chosen
}

// start runs the pod of the release's Deployment until the spec ends.
func (r release) start(ctx context.Context, extraArgs ...string) *harness.Controller {
	GinkgoHelper()
	c := prepare(ctx, r.namespace, r.deployment(ctx).Spec.Template.Spec)
	Expect(c.args[0]).To(Equal("run"))
	// The harness gives ports on loopback in place of the pod's. The pod's --config comes last, and wins.
	args := slices.DeleteFunc(c.args[1:], func(arg string) bool { return strings.Contains(arg, "-bind-address=") })
	controller := must(cluster.StartController(ctx, harness.ControllerOptions{
		Args: append(args, extraArgs...), Env: c.env, Identity: c.identity,
	}))
	DeferCleanup(func() error {
		if CurrentSpecReport().Failed() {
			GinkgoWriter.Print(controller.Log())
		}
		return controller.Stop()
	})
	return controller
}

// admit sends a pod through admission, Pod Security included, without storing it.
func admit(ctx context.Context, namespace string, template corev1.PodTemplateSpec) error {
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.GenerateName = namespace, "probe-"
	return cluster.Client.Create(ctx, pod, client.DryRunAll)
}
