package scheduler_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/internal/scheduler"
)

const (
	twoListeners = "dask scheduler --protocol tcp,tls --port 8786,8788"
	caFile       = "DASK_DISTRIBUTED__COMM__TLS__CA_FILE"
)

func withPorts(pod corev1.PodSpec) corev1.PodSpec {
	pod.Containers[0].Ports = []corev1.ContainerPort{
		{Name: "plain", ContainerPort: 8786}, {Name: "web", ContainerPort: 8787}, {Name: "secure", ContainerPort: 8788},
	}
	return pod
}

func TestIsClientPort(t *testing.T) {
	for _, c := range []struct {
		name   string
		pod    corev1.PodSpec
		target string
		want   bool
	}{
		{"the dashboard is not", line("dask scheduler"), "web", false},
		{"a named target leads to the client port", line("dask scheduler"), "plain", true},
		{"a numeric target leads to the client port", line("dask scheduler"), "8786", true},
		{"the TLS listener is one", line(twoListeners), "secure", true},
		{"the ports are swapped", line("dask scheduler --port 8787 --dashboard-address :8786"), "web", true},
		{"a websocket listener on its own port is one", line("dask scheduler --protocol ws"), "plain", true},
		{"a websocket listener on the dashboard is a hazard instead", line("dask scheduler --protocol ws --port 8787"), "web", false},
		{"an unknown port may be any other", line("dask scheduler --port $(P)", "P=<secret>"), "9999", true},
		{"an unknown port is not the dashboard's", line("dask scheduler --port $(P)", "P=<secret>"), "web", false},
		{"a sidecar's port is not", line("dask scheduler"), "4180", false},
		{"an undeclared name of the client port is one", line("dask scheduler"), "tcp-comm", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			port := exposure.Port{Name: "http-dashboard", Number: 8787, Target: c.target}
			if got := scheduler.Inspect(withPorts(c.pod)).IsClientPort(port); got != c.want {
				t.Errorf("got %t", got)
			}
		})
	}
}

func TestRemotePort(t *testing.T) {
	cluster := exposure.Cluster{Namespace: "team-a", Name: "demo"}
	files := []string{
		caFile + "=/tls/ca.crt",
		"DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT=/tls/tls.crt",
		"DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__KEY=/tls/tls.key",
	}
	secret := func(pod *corev1.PodSpec) *corev1.SecretVolumeSource { return pod.Volumes[0].Secret }
	for _, c := range []struct {
		name   string
		pod    corev1.PodSpec
		change func(*corev1.PodSpec)
		target string
		want   exposure.Reason
	}{
		{name: "variables give the files", pod: line(twoListeners, files...), target: "secure"},
		{name: "flags give the files", pod: line("dask scheduler --port 8788 --tls-ca-file /tls/ca.crt --tls-cert=/tls/tls.crt --tls-key /tls//tls.key"), target: "8788"},
		{name: "a section gives the files", target: "secure", pod: line(twoListeners,
			"DASK_DISTRIBUTED__COMM__TLS={'ca_file': '/tls/ca.crt', 'scheduler': {'cert': '/tls/tls.crt', 'key': '/tls/tls.key'}}")},
		{name: "there is only the plain port", pod: line("dask scheduler", files...), target: "plain", want: scheduler.ReasonNoTLSListener},
		{name: "an unknown program may ignore the flags", pod: line("/start.sh --protocol tls --port 8788", files...), target: "secure", want: scheduler.ReasonNoTLSListener},
		{name: "unknown arguments may override the flags", pod: script(twoListeners+" $MORE", files...), target: "secure", want: scheduler.ReasonNoTLSListener},
		{name: "a fallback listens plainly on the same port", pod: script(twoListeners+" || dask scheduler --port 8788", files...), target: "secure", want: scheduler.ReasonNoTLSListener},
		{name: "the Service port leads to the plain listener", pod: line(twoListeners, files...), target: "plain", want: scheduler.ReasonNoTLSPort},
		{name: "the Service port leads nowhere", pod: line(twoListeners, files...), target: "tls-comm", want: scheduler.ReasonNoTLSPort},
		{name: "another container gives the name to the plain port", pod: line(twoListeners, files...), target: "secure", want: scheduler.ReasonNoTLSPort,
			change: func(pod *corev1.PodSpec) {
				pod.Containers = append(pod.Containers, corev1.Container{Ports: []corev1.ContainerPort{{Name: "secure", ContainerPort: 8786}}})
			}},
		{name: "no files are given", pod: line(twoListeners), target: "secure", want: scheduler.ReasonWrongTLSFiles},
		{name: "a flag overrides the CA", pod: line(twoListeners+" --tls-ca-file /etc/ssl/all.crt", files...), target: "secure", want: scheduler.ReasonWrongTLSFiles},
		{name: "another spelling may override the CA", pod: line(twoListeners, append(files[:3:3], "DASK_distributed.comm.tls.ca-file=/all.crt")...), target: "secure", want: scheduler.ReasonWrongTLSFiles},
		{name: "the Secret is another cluster's", pod: line(twoListeners, files...), target: "secure", want: scheduler.ReasonWrongTLSFiles,
			change: func(pod *corev1.PodSpec) {
				secret(pod).SecretName = scheduler.ServerSecret(exposure.Cluster{Name: "other"})
			}},
		{name: "the volume puts another key in the CA's place", pod: line(twoListeners, files...), target: "secure", want: scheduler.ReasonWrongTLSFiles,
			change: func(pod *corev1.PodSpec) {
				secret(pod).Items = []corev1.KeyToPath{{Key: "all.crt", Path: "ca.crt"}, {Key: "tls.crt", Path: "tls.crt"}, {Key: "tls.key", Path: "tls.key"}}
			}},
		{name: "a deeper mount hides the CA", pod: line(twoListeners, files...), target: "secure", want: scheduler.ReasonWrongTLSFiles,
			change: func(pod *corev1.PodSpec) {
				pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: "bundle", MountPath: "/tls/ca.crt", SubPath: "ca.crt"})
			}},
	} {
		t.Run(c.name, func(t *testing.T) {
			pod := withPorts(c.pod)
			pod.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "tls", MountPath: "/tls/"}}
			pod.Volumes = []corev1.Volume{{Name: "tls", VolumeSource: corev1.VolumeSource{
				Secret: &corev1.SecretVolumeSource{SecretName: scheduler.ServerSecret(cluster)},
			}}}
			if c.change != nil {
				c.change(&pod)
			}
			remote := exposure.Port{Name: "tls-comm", Number: 8788, Target: c.target}
			got, err := scheduler.Inspect(pod).RemotePort(cluster, []exposure.Port{{Name: "tcp-comm", Number: 8786, Target: "plain"}, remote})
			if c.want == "" {
				if err != nil || got != remote {
					t.Errorf("got %v, %v", got, err)
				}
			} else if problem := exposure.ProblemOf(err); problem == nil || problem.Status != exposure.Refused || problem.Reason != c.want {
				t.Errorf("got %v, %#v; want %s", got, problem, c.want)
			}
		})
	}
}

func TestTheRefusalSaysEverythingToAdd(t *testing.T) {
	cluster := exposure.Cluster{Name: strings.Repeat("a", 53)}
	_, err := scheduler.Inspect(line("dask scheduler")).RemotePort(cluster, nil)
	for _, want := range []string{
		"--protocol tcp,tls --port 8786,8788", scheduler.ServerSecret(cluster), caFile, "targetPort: tls-comm", "dask-ingress prepare", "create it again)",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v does not mention %q", err, want)
		}
	}
}
