package traffic_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

// All requests come from 127.0.0.1, which the profile "office" leaves out.
const allowFrom = `
allowFrom: [192.0.2.0/24, 127.0.0.1]
profiles:
  office: {allowFrom: [192.0.2.0/24]}`

var _ = Describe("allowFrom", func() {
	onEachPlatform(func(platform string) {
		It("admits the listed addresses to page and websocket, and blocks the others", func(ctx SpecContext) {
			install{platform: platform, more: allowFrom}.start(ctx)
			dask := expose(ctx, newNamespace(ctx), "etl", scheduler.Endpoints())
			url := dask.workingURL(ctx, web)
			page := must(web.Get(ctx, url))

			Expect(cluster.Annotate(ctx, dask.Unstructured, "profile", "office")).To(Succeed())

			Eventually(ctx, statusFor(web, url)).Should(Equal(http.StatusForbidden))
			Expect(web.OpenWebsocket(ctx, page)).To(failWithStatus(http.StatusForbidden))
			forwarded := harness.WebClient{Header: http.Header{"X-Forwarded-For": {"192.0.2.1"}}}
			Expect(statusFor(forwarded, url)(ctx)).To(Equal(http.StatusForbidden))
		})
	})
})
