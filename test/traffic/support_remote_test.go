package traffic_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

// tenant is a user with a namespace, and no right but to get its clusters and their clients' Secrets.
type tenant struct {
	harness.Identity

	namespace string
}

func newTenant(ctx context.Context) tenant {
	GinkgoHelper()
	namespace := newNamespace(ctx)
	user := tenant{Identity: must(cluster.User("user-of-" + namespace)), namespace: namespace}
	Expect(cluster.Apply(ctx, namespace, `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: user}
rules:
  - {apiGroups: [kubernetes.dask.org], resources: [daskclusters], verbs: [get]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [etl.client-tls, other.client-tls], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: user}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: user}
subjects: [{kind: User, name: `+user.Name+`}]`)).To(Succeed())
	return user
}

func (t tenant) run(ctx context.Context, stdin string, args ...string) string {
	GinkgoHelper()
	return must(harness.Command{Program: must(harness.Binary()), Args: args, Kubeconfig: t.Kubeconfig, Stdin: stdin}.Output(ctx))
}

// createPrepared creates what "prepare" prints. No scheduler runs yet.
func (t tenant) createPrepared(ctx context.Context, name string) daskCluster {
	GinkgoHelper()
	prepared := t.run(ctx, string(must(harness.NewDaskCluster(t.namespace, name).MarshalJSON())), "prepare", "-f", "-")
	return create(ctx, must(harness.Decode(prepared))[0], harness.Endpoints{})
}

func (t tenant) credentials(ctx context.Context, dask daskCluster) clientFiles {
	GinkgoHelper()
	dask.await(ctx, HaveField("Status", "Ready"))
	dir := must(os.MkdirTemp(cluster.Dir, "credentials-"))
	Expect(t.run(ctx, "", "credentials", dask.GetName(), "-n", t.namespace, "--dir", dir)).To(ContainSubstring(filepath.Join(dir, "dask.yaml")))
	return clientFiles(dir)
}

// remoteCluster has a scheduler of its own, which Traefik passes TLS through to.
type remoteCluster struct {
	daskCluster

	scheduler *harness.Scheduler
	host      string
	files     clientFiles
}

func (t tenant) launch(ctx context.Context, name string) remoteCluster {
	GinkgoHelper()
	r := remoteCluster{daskCluster: t.createPrepared(ctx, name)}
	// As in a real cluster, the certificates must come first: the pod waits for them.
	Expect(cluster.SetEndpoints(ctx, r.service, harness.Endpoints{NotReady: true})).To(Succeed())
	r.scheduler = must(cluster.StartSchedulerOf(ctx, r.Unstructured))
	DeferCleanup(r.scheduler.Kill)
	Expect(cluster.SetEndpoints(ctx, r.service, r.scheduler.Endpoints())).To(Succeed())
	r.files = t.credentials(ctx, r.daskCluster)
	r.host = must(url.Parse(r.await(ctx, HaveField("Status", "Ready")).SchedulerURL)).Hostname()
	Eventually(ctx, r.handshake).Should(Succeed())
	return r
}

// handshake succeeds if this cluster's own scheduler answers through Traefik. It is far quicker than Python.
func (r remoteCluster) handshake(ctx context.Context) error {
	certificate, err := tls.LoadX509KeyPair(r.files.path("tls.crt"), r.files.path("tls.key"))
	if err != nil {
		return err
	}
	ca, err := os.ReadFile(r.files.path("ca.crt"))
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(ca) {
		return errors.New("ca.crt holds no certificate")
	}
	dialer := tls.Dialer{Config: &tls.Config{ServerName: r.host, RootCAs: roots, Certificates: []tls.Certificate{certificate}}}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort("127.0.0.1", fmt.Sprint(traefik.HTTPSPort)))
	if err != nil {
		return err
	}
	return conn.Close()
}

// clientFiles is a folder that "credentials" wrote.
type clientFiles string

func (f clientFiles) path(name string) string { return filepath.Join(string(f), name) }

// These are Python expressions for the argument "security" of a Client.
const (
	asConfigured = "None"
	// Dask's own Security does not even dial without a certificate.
	anonymously = "Anonymous()"
)

const clientProgram = `
import socket, ssl

# A STAND-IN for DNS.
resolve = socket.getaddrinfo
socket.getaddrinfo = lambda host, *args, **kwargs: resolve("127.0.0.1", *args, **kwargs)

from distributed import Client, Security

class Anonymous(Security):
    def get_connection_args(self, role):
        args = super().get_connection_args(role)
        args["ssl_context"] = context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.tls_ca_file)
        return args

with Client(security=%s) as client:
    print(%s)
`

// presented is the security of a client that shows the certificate of these files.
func (f clientFiles) presented() string {
	return fmt.Sprintf("Security(tls_client_cert=%q, tls_client_key=%q)", f.path("tls.crt"), f.path("tls.key"))
}

// evaluate connects a real distributed.Client with these files, and returns what Python prints for an expression.
func (f clientFiles) evaluate(ctx context.Context, security, expression string) (string, error) {
	out, err := harness.Python(ctx, fmt.Sprintf(clientProgram, security, expression), "DASK_CONFIG="+f.path("dask.yaml"))
	return strings.TrimSpace(out), err
}
