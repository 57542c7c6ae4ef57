// Command contour is dask-ingress with one more platform: Contour's HTTPProxy.
package main

import (
	"github.com/dask-ingress/dask-ingress/examples/contour/contour"
	"github.com/dask-ingress/dask-ingress/pkg/app"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
	"github.com/dask-ingress/dask-ingress/platforms/gatewayapi"
	"github.com/dask-ingress/dask-ingress/platforms/ingress"
	"github.com/dask-ingress/dask-ingress/platforms/istio"
	"github.com/dask-ingress/dask-ingress/platforms/openshift"
)

func main() {
	// Detection takes the first platform that finds its API.
	app.Main(app.Options{Platforms: []platform.Platform{
		contour.New(), gatewayapi.New(), openshift.New(), istio.New(), ingress.New(),
	}})
}
