package traffic_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// Traefik joins a namespace and a name with a dash, so both of these are "a-b-c" to it.
var _ = Describe(`The clusters "b-c" in "a" and "c" in "a-b"`, func() {
	onEachPlatform(func(platform string) {
		It("never reach each other's scheduler: the second is refused until the first is gone", func(ctx SpecContext) {
			ownDomain := platform + ".test"
			firstHost := fmt.Sprintf("b-c-a.%s:%d", ownDomain, traefik.HTTPPort)
			secondHost := fmt.Sprintf("c-a-b.%s:%d", ownDomain, traefik.HTTPPort)
			health := func(host string) func(context.Context) (int, error) { return statusFor(web, "http://"+host+"/health") }
			install{platform: platform, domain: ownDomain}.start(ctx)
			firstBackend, secondBackend := startRecorder(), startRecorder()
			first := expose(ctx, "a", "b-c", firstBackend.endpoints())
			first.workingURL(ctx, web)
			startStream(ctx, web, "http://"+firstHost+"/health")
			startStream(ctx, web, "http://"+secondHost+"/health")

			second := expose(ctx, "a-b", "c", secondBackend.endpoints())

			second.await(ctx, And(HaveField("Status", "Refused"), HaveField("Reason", "AddressTaken")))
			Consistently(ctx, health(firstHost)).Should(Equal(http.StatusOK))
			Expect(health(secondHost)(ctx)).To(Equal(http.StatusNotFound))

			first.delete(ctx)

			second.workingURL(ctx, web)
			Eventually(ctx, health(firstHost)).Should(Equal(http.StatusNotFound))
			Expect(firstBackend.requests()).To(HaveEach(HaveField("Host", firstHost)))
			Expect(secondBackend.requests()).To(HaveEach(HaveField("Host", secondHost)))
		})
	})
})

var _ = Describe("Names that Traefik rewrites or that we shorten", func() {
	onEachPlatform(func(platform string) {
		It("still lead through their Middlewares to the dashboard", func(ctx SpecContext) {
			install{platform: platform, routing: byPath, more: "allowFrom: [127.0.0.1]"}.start(ctx)
			longest := expose(ctx, platform+strings.Repeat("n", 63-len(platform)), strings.Repeat("c", 53), scheduler.Endpoints())
			dashedName := expose(ctx, newNamespace(ctx), "my--etl", scheduler.Endpoints())

			longest.workingURL(ctx, web)
			dashedName.workingURL(ctx, web)
		})
	})

	It("include a namespace with two dashes in a row, on ingress", func(ctx SpecContext) {
		install{platform: ingress, more: "allowFrom: [127.0.0.1]"}.start(ctx)
		expose(ctx, "my--team", "etl", scheduler.Endpoints()).workingURL(ctx, web)
	})
})
