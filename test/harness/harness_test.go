package harness_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

// The suites exercise most of the harness. These tests cover the parts whose failure would let a suite pass.

func TestInstruments(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	cluster, err := harness.StartCluster(ctx, harness.ClusterOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = cluster.Stop() })
	configMap := func(name string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}

	t.Run("a ServiceAccount has only its own rights, and its requests are recorded", func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(cluster.Apply(ctx, "default", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}")).To(Succeed())
		robot, err := cluster.ServiceAccount(ctx, "default", "robot")
		g.Expect(err).NotTo(HaveOccurred())

		_, err = harness.Command{Program: "kubectl", Args: []string{"create", "configmap", "x"}, Kubeconfig: robot.Kubeconfig}.Output(ctx)
		g.Expect(err).To(MatchError(ContainSubstring("forbidden")))
		g.Eventually(cluster.Requests, "1m").WithArguments(robot).Should(WithTransform(harness.Requests.Writes, HaveExactElements(
			And(HaveField("Verb", "create"), HaveField("Resource", "configmaps"), HaveField("Code", http.StatusForbidden)),
		)))
	})

	t.Run("the proxy injects faults and streams watches", func(t *testing.T) {
		g := NewWithT(t)
		user, err := cluster.User("alice", "system:masters")
		g.Expect(err).NotTo(HaveOccurred())
		proxy, err := cluster.StartProxy(user, nil)
		g.Expect(err).NotTo(HaveOccurred())
		configMaps := kubernetes.NewForConfigOrDie(proxy.Identity.Config).CoreV1().ConfigMaps("default")
		inject := func(fault harness.Fault) { proxy.SetHook(func(harness.Request) harness.Fault { return fault }) }
		watch, err := configMaps.Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
		g.Expect(err).NotTo(HaveOccurred())
		defer watch.Stop()

		inject(harness.Fault{Status: http.StatusTooManyRequests})
		_, err = configMaps.Create(ctx, configMap("refused"), metav1.CreateOptions{})
		g.Expect(err).To(MatchError(apierrors.IsTooManyRequests, "a 429"))

		inject(harness.Fault{DropReply: true})
		_, err = configMaps.Create(ctx, configMap("lost"), metav1.CreateOptions{})
		g.Expect(err).To(HaveOccurred())
		g.Eventually(watch.ResultChan(), "1m").Should(Receive(HaveField("Object", HaveField("Name", "lost"))))

		inject(harness.Fault{Rewrite: func(body []byte) []byte { return bytes.ReplaceAll(body, []byte("lost"), []byte("seen")) }})
		g.Expect(configMaps.Get(ctx, "lost", metav1.GetOptions{})).To(HaveField("Name", "seen"))

		requests, err := cluster.Requests(user)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(requests.Count("create", "configmaps")).To(Equal(1))
	})

	t.Run("a data race in a log fails the cluster's Stop", func(t *testing.T) {
		g := NewWithT(t)
		process, err := cluster.StartProcess("racy", harness.Command{Program: "/bin/sh", Args: []string{"-c", "echo 'WARNING: DATA RACE' >&2"}})
		g.Expect(err).NotTo(HaveOccurred())
		<-process.Exited()
		g.Expect(cluster.Stop()).To(MatchError(ContainSubstring("data race")))
		g.Expect(cluster.Dir).NotTo(BeADirectory())
	})
}

func TestProgramsEndWithAKilledParent(t *testing.T) {
	g := NewWithT(t)
	if port := os.Getenv("HARNESS_TEST_PORT"); port != "" {
		_, err := harness.Python(t.Context(), "import socket, signal; s = socket.create_connection(('127.0.0.1', "+port+")); s.send(b'up\\n'); signal.pause()")
		t.Fatalf("the child ended before its parent: %v", err)
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	var output strings.Builder
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "TMPDIR="+t.TempDir(), fmt.Sprint("HARNESS_TEST_PORT=", listener.Addr().(*net.TCPAddr).Port))
	parent.Stdout = &output
	g.Expect(parent.Start()).To(Succeed())
	go func() {
		_ = parent.Wait()
		_ = listener.Close()
	}()

	child, err := listener.Accept()
	g.Expect(err).NotTo(HaveOccurred(), output.String)
	defer child.Close()
	reader := bufio.NewReader(child)
	g.Expect(reader.ReadString('\n')).To(Equal("up\n"))

	g.Expect(parent.Process.Kill()).To(Succeed())
	ended := make(chan error, 1)
	go func() {
		_, err := reader.ReadByte()
		ended <- err
	}()
	g.Eventually(ended, "1m").Should(Receive(MatchError(io.EOF)))
}
