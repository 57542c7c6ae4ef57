// Command dask-ingress gives Dask clusters on Kubernetes a URL. It is both the
// controller and the kubectl plugin.
package main

import (
	"github.com/dask-ingress/dask-ingress/pkg/app"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
	"github.com/dask-ingress/dask-ingress/platforms/gatewayapi"
	"github.com/dask-ingress/dask-ingress/platforms/ingress"
	"github.com/dask-ingress/dask-ingress/platforms/istio"
	"github.com/dask-ingress/dask-ingress/platforms/openshift"
)

func main() {
	app.Main(app.Options{Platforms: []platform.Platform{
		gatewayapi.New(),
		openshift.New(),
		istio.New(),
		ingress.New(),
	}})
}
