package traffic_test

import (
	"errors"
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/dask-ingress/dask-ingress/test/harness/browser"
)

// fullPlots holds once the task stream has enough in it for a picture.
const fullPlots = `[...Bokeh.documents[0].all_models].some(model => model.data?.worker_thread?.length > 220)`

var _ = Describe("A browser", func() {
	It("that opens the bare path prefix sees live plots", func(ctx SpecContext) {
		_, err := browser.Find()
		if errors.Is(err, browser.ErrNotInstalled) && os.Getenv("CI") != "true" {
			fmt.Fprintln(os.Stderr, "\nSKIPPED: no browser has seen live plots:", err)
			Skip(err.Error())
		}
		tab := must(browser.Start(ctx, cluster))
		DeferCleanup(tab.Stop)
		DeferCleanup(must(scheduler.StartBusyWorker(ctx)).Kill)
		install{platform: ingress, routing: byPath}.start(ctx)
		url := expose(ctx, newNamespace(ctx), "etl", scheduler.Endpoints()).workingURL(ctx, web)

		Expect(tab.Open(ctx, root(url))).To(Succeed())
		Expect(tab.Location(ctx)).To(Equal(url))
		Expect(tab.WaitFor(ctx, browser.LivePlots)).To(Succeed())

		if file := os.Getenv("DASK_INGRESS_SCREENSHOT"); file != "" {
			Expect(tab.WaitFor(ctx, fullPlots)).To(Succeed())
			Expect(tab.Screenshot(ctx, file)).To(Succeed())
		}
	})
})
