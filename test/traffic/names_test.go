package traffic_test

import (
	"context"
	"fmt"
	"net/http"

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
