// Command demo serves a real Dask dashboard through a route that dask-ingress made, on this machine alone.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

const (
	sampleFile = "config/samples/daskcluster.yaml"

	// Browsers and curl resolve *.localhost by themselves.
	controllerConfig = `
domain: dask.localhost
urlPorts: {http: %d}
`

	invitation = `
Open it in a browser. To play, in another terminal:

  export KUBECONFIG=%[1]s PATH="%[2]s:$PATH"
  kubectl get daskclusters,ingresses
  kubectl annotate daskcluster %[3]s ingress.dask.org/enabled-        # the route goes
  kubectl annotate daskcluster %[3]s ingress.dask.org/enabled=true    # and comes back

Logs are in %[4]s. Ctrl-C stops everything.
`
)

func main() {
	once := flag.Bool("once", false, "check the dashboard's page and websocket, then exit")
	flag.Parse()
	if err := run(*once); err != nil {
		fmt.Fprintln(os.Stderr, "The demo failed:", err)
		os.Exit(1)
	}
}

func run(once bool) error {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer cancel()

	fmt.Println("Starting etcd, kube-apiserver and the garbage collector")
	cluster, err := harness.StartCluster(ctx, harness.ClusterOptions{
		CRDs:             []harness.CRDSet{harness.DaskCRDs, harness.TrackerCRDs, harness.TraefikCRDs},
		GarbageCollector: true,
	})
	if err == nil {
		err = errors.Join(serve(ctx, cluster, once), cluster.Stop())
	}
	if ctx.Err() != nil && !once {
		fmt.Println("\nStopped.")
		return nil
	}
	return err
}

func serve(ctx context.Context, cluster *harness.Cluster, once bool) error {
	fmt.Println("Starting Traefik")
	traefik, err := cluster.StartTraefik(ctx, harness.TraefikOptions{Ingress: true, CRD: true})
	if err != nil {
		return err
	}

	fmt.Println("Starting a Dask scheduler and busy workers")
	scheduler, err := cluster.StartScheduler(ctx, harness.SchedulerOptions{})
	if err != nil {
		return err
	}
	if _, err := scheduler.StartBusyWorker(ctx); err != nil {
		return err
	}

	fmt.Println("Starting a stand-in for the Dask operator, which leads every DaskCluster's Service to that scheduler")
	if _, err := cluster.StartOperator(scheduler.Endpoints()); err != nil {
		return err
	}

	fmt.Println("Starting dask-ingress")
	controller, err := cluster.StartController(ctx, harness.ControllerOptions{Config: fmt.Sprintf(controllerConfig, traefik.HTTPPort)})
	if err != nil {
		return err
	}

	fmt.Println("Applying", sampleFile)
	dask, err := applySample(ctx, cluster)
	if err != nil {
		return err
	}
	var status harness.Status
	err = controller.Await(ctx, func(ctx context.Context) (err error) {
		if status, err = cluster.Status(ctx, dask); err != nil {
			return err
		}
		if status.Status != "Ready" {
			return fmt.Errorf("the DaskCluster's status is %q: %s", status.Status, status.Message)
		}
		// With no port mapping, so that the URL is checked as it was published.
		return harness.WebClient{}.CheckDashboard(ctx, status.DashboardURL)
	})
	if err != nil {
		return err
	}
	fmt.Printf("\nThe dashboard's page, assets and websocket answer through Traefik:\n\n  %s\n", status.DashboardURL)
	if once {
		return nil
	}

	tools, err := harness.Path(".tools", "env", "bin")
	if err != nil {
		return err
	}
	fmt.Printf(invitation, cluster.Admin.Kubeconfig, tools, dask.GetName(), cluster.Dir)
	select {
	case <-ctx.Done():
		return nil
	case <-controller.Exited():
		return fmt.Errorf("dask-ingress exited with %d:\n%s", controller.ExitCode(), controller.Log())
	}
}

func applySample(ctx context.Context, cluster *harness.Cluster) (*unstructured.Unstructured, error) {
	file, err := harness.Path(sampleFile)
	if err != nil {
		return nil, err
	}
	manifest, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	objects, err := harness.Decode(string(manifest))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", sampleFile, err)
	}
	if len(objects) != 1 {
		return nil, fmt.Errorf("%s has %d objects; the demo needs one DaskCluster", sampleFile, len(objects))
	}
	dask := objects[0]
	dask.SetNamespace("default")
	return dask, cluster.Client.Create(ctx, dask)
}
