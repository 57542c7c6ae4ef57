package harness

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/go-logr/logr"
	routev1 "github.com/openshift/api/route/v1"
	istionetworkingv1 "istio.io/client-go/pkg/apis/networking/v1"
	istionetworkingv1beta1 "istio.io/client-go/pkg/apis/networking/v1beta1"
	istiosecurityv1 "istio.io/client-go/pkg/apis/security/v1"
	istiosecurityv1beta1 "istio.io/client-go/pkg/apis/security/v1beta1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayv1alpha2 "sigs.k8s.io/gateway-api/apis/v1alpha2"
	gatewayv1beta1 "sigs.k8s.io/gateway-api/apis/v1beta1"
)

// ClusterOptions says what a new cluster has beside etcd and the API server.
type ClusterOptions struct {
	CRDs []CRDSet
	// GarbageCollector runs the real garbage collector and namespace controller.
	GarbageCollector bool
	// ResourceQuota also runs the controller without which the API server enforces no quota.
	ResourceQuota bool
	// APIServerFlags adds or replaces flags, named without dashes in front.
	APIServerFlags map[string]string
}

// Cluster is a control plane of this process's own, with RBAC and, as on OpenShift,
// the admission plugin OwnerReferencesPermissionEnforcement.
type Cluster struct {
	// Client and Clientset act as Admin, with no cache and no rate limit.
	// Client knows the built-in, Route, Istio, cert-manager and Gateway API types.
	Client    client.WithWatch
	Clientset kubernetes.Interface
	Admin     Identity
	// Dir holds logs and kubeconfigs, and goes with the cluster.
	Dir string

	options           ClusterOptions
	env               *envtest.Environment
	controllerManager *Process
	audit             auditLog
	// deadPort is where endpoints without a scheduler lead.
	deadPort int

	mu    sync.Mutex
	stops []func() error
}

// StartCluster starts a control plane. It never touches an existing cluster.
func StartCluster(ctx context.Context, options ClusterOptions) (*Cluster, error) {
	// Without any logger, controller-runtime prints a stack trace. One that was set earlier stays.
	ctrllog.SetLogger(logr.Discard())
	dir, err := os.MkdirTemp("", "dask-ingress-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir, options: options, audit: auditLog{file: filepath.Join(dir, "audit.log")}}
	c.OnStop(func() error {
		if os.Getenv("DASK_INGRESS_KEEP_LOGS") == "1" {
			fmt.Fprintln(os.Stderr, "The cluster's logs are in", dir)
			return nil
		}
		return os.RemoveAll(dir)
	})
	if err := c.start(ctx); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// OnStop adds to what Stop does. The last one added runs first.
func (c *Cluster) OnStop(stop func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stops = append(c.stops, stop)
}

// Stop ends the cluster and all that was started on it. It fails if a controller has reported a data race.
func (c *Cluster) Stop() error {
	c.mu.Lock()
	stops := c.stops
	c.stops = nil
	c.mu.Unlock()
	var errs []error
	for _, stop := range slices.Backward(stops) {
		errs = append(errs, stop())
	}
	return errors.Join(errs...)
}

// StopAPIServer begins an outage. etcd keeps its data.
func (c *Cluster) StopAPIServer() error {
	return c.env.ControlPlane.APIServer.Stop()
}

// StartAPIServer ends an outage, with the same port and credentials.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	if err := c.env.ControlPlane.APIServer.Start(); err != nil {
		return c.withControlPlaneLog(err)
	}
	return Until(ctx, func(ctx context.Context) error {
		return c.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

// RestartAPIServer breaks every connection and watch.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	if err := c.StopAPIServer(); err != nil {
		return err
	}
	return c.StartAPIServer(ctx)
}

func (c *Cluster) start(ctx context.Context) error {
	if err := c.configure(); err != nil {
		return err
	}
	if _, err := c.env.Start(); err != nil {
		return errors.Join(c.withControlPlaneLog(err), c.env.ControlPlane.Stop())
	}
	c.OnStop(c.env.Stop)
	if err := c.connect(); err != nil {
		return err
	}
	if err := c.InstallCRDs(ctx, c.options.CRDs...); err != nil {
		return err
	}
	if c.options.GarbageCollector || c.options.ResourceQuota {
		return c.RestartControllerManager(ctx)
	}
	return nil
}

func (c *Cluster) configure() error {
	var etcdPort, peerPort, apiPort int
	if err := assignPorts(&etcdPort, &peerPort, &apiPort, &c.deadPort); err != nil {
		return err
	}
	log, err := os.Create(c.controlPlaneLog())
	if err != nil {
		return err
	}
	c.OnStop(log.Close)

	etcd := &envtest.Etcd{
		URL:     &url.URL{Scheme: "http", Host: address(etcdPort)},
		DataDir: filepath.Join(c.Dir, "etcd-data"),
		Out:     log,
		Err:     log,
	}
	if etcd.Path, err = c.tethered("etcd"); err != nil {
		return err
	}
	etcd.Configure().Set("listen-peer-urls", "http://"+address(peerPort))

	// With a CertDir of ours, the certificates survive a restart.
	apiServer := &envtest.APIServer{CertDir: c.Dir, Out: log, Err: log}
	apiServer.Address, apiServer.Port = loopback, strconv.Itoa(apiPort)
	if apiServer.Path, err = c.tethered("kube-apiserver"); err != nil {
		return err
	}
	policy, err := c.WriteFile("audit-policy.yaml", auditPolicy)
	if err != nil {
		return err
	}
	flags := apiServer.Configure().
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		Set("service-cluster-ip-range", "10.0.0.0/16").
		Set("audit-policy-file", policy).
		Set("audit-log-path", c.audit.file).
		// Needs no network interface but loopback.
		Set("advertise-address", loopback).
		Set("endpoint-reconciler-type", "none").
		// Open watches would hold up a stop for a minute.
		Set("shutdown-watch-termination-grace-period", "1s").
		Set("shutdown-send-retry-after", "true").
		// With this old etcd, each size estimate runs into a time-out, and a stop waits for them one by one.
		Set("feature-gates", "SizeBasedListCostEstimate=false")
	for name, value := range c.options.APIServerFlags {
		flags.Set(name, value)
	}

	c.env = &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{Etcd: etcd, APIServer: apiServer},
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  stopTimeout,
	}
	return nil
}

func (c *Cluster) connect() (err error) {
	if c.Admin, err = c.identity(adminName, c.env.Config); err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	types := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, routev1.Install, certmanagerv1.AddToScheme,
		istionetworkingv1.AddToScheme, istionetworkingv1beta1.AddToScheme,
		istiosecurityv1.AddToScheme, istiosecurityv1beta1.AddToScheme,
		gatewayv1.Install, gatewayv1beta1.Install, gatewayv1alpha2.Install,
	)
	if err := types.AddToScheme(scheme); err != nil {
		return err
	}
	if c.Client, err = client.NewWithWatch(c.Admin.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	c.Clientset, err = kubernetes.NewForConfig(c.Admin.Config)
	return err
}

// tethered returns a script that runs a tool and ends it when this process is gone.
func (c *Cluster) tethered(tool string) (string, error) {
	path, err := Tool(tool)
	if err != nil {
		return "", err
	}
	script := filepath.Join(c.Dir, tool)
	quoted := "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	return script, os.WriteFile(script, []byte("#!/bin/sh\n"+tether+" exec "+quoted+` "$@"`+"\n"), 0o700)
}

// WriteFile writes a new file in Dir whose name ends in the given one, and returns its path.
func (c *Cluster) WriteFile(name, content string) (string, error) {
	file, err := os.CreateTemp(c.Dir, "*-"+name)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(content)
	return file.Name(), errors.Join(err, file.Close())
}

func (c *Cluster) controlPlaneLog() string { return filepath.Join(c.Dir, "control-plane.log") }

func (c *Cluster) withControlPlaneLog(err error) error {
	log, readErr := os.ReadFile(c.controlPlaneLog())
	return errors.Join(fmt.Errorf("starting the control plane: %w\n%s", err, tail(string(log))), readErr)
}
