package traffic_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	submitWork   = "client.submit(sum, client.map(lambda n: n * n, range(10))).result(timeout=90)"
	askScheduler = "client.run_on_scheduler(lambda: 6 * 7)"

	// What the scheduler logs, in OpenSSL's words, when it turns a client away.
	noCertificate      = "PEER_DID_NOT_RETURN_A_CERTIFICATE"
	foreignCertificate = "CERTIFICATE_VERIFY_FAILED"
)

var _ = Describe("A remote client", func() {
	onEachPlatform(func(platform string) {
		Context("of a prepared cluster", Ordered, func() {
			var (
				user tenant
				etl  remoteCluster
			)

			BeforeAll(func(ctx SpecContext) {
				install{platform: platform, more: "profiles: {office: {allowFrom: [192.0.2.0/24]}, home: {allowFrom: [127.0.0.1]}}"}.start(ctx)
				user = newTenant(ctx)
				etl = user.launch(ctx, "etl")
				DeferCleanup(must(etl.scheduler.StartWorker(ctx)).Kill)
			})

			// The client keeps the right CA, or it would be the one to hang up.
			expectRejection := func(ctx context.Context, of remoteCluster, security, cause string) {
				GinkgoHelper()
				before := len(of.scheduler.Log())
				Expect(of.files.evaluate(ctx, security, askScheduler)).Error().To(HaveOccurred())
				Eventually(ctx, func() string { return of.scheduler.Log()[before:] }).Should(ContainSubstring(cause))
			}

			It("submits work with nothing but the output of credentials, and gets the right answer", func(ctx SpecContext) {
				status := etl.await(ctx, HaveField("Status", "Ready"))
				Expect(status.SchedulerURL).To(Equal(fmt.Sprintf("tls://scheduler-etl-%s.%s:%d", user.namespace, domain, traefik.HTTPSPort)))

				Expect(etl.files.evaluate(ctx, asConfigured, "client.scheduler.address, client.dashboard_link, "+submitWork)).
					To(Equal(status.SchedulerURL + " " + status.DashboardURL + " 285"))
				etl.workingURL(ctx, web)
			})

			It("is rejected without a certificate", func(ctx SpecContext) {
				expectRejection(ctx, etl, anonymously, noCertificate)
			})

			It("is rejected with the certificate of another cluster", func(ctx SpecContext) {
				other := user.credentials(ctx, user.createPrepared(ctx, "other"))
				expectRejection(ctx, etl, other.presented(), foreignCertificate)
			})

			if platform == ingress {
				It("is cut off from outside allowFrom, and admitted from inside", func(ctx SpecContext) {
					Expect(cluster.Annotate(ctx, etl.Unstructured, "profile", "office")).To(Succeed())
					Eventually(ctx, statusFor(web, etl.url(ctx))).Should(Equal(http.StatusForbidden))
					Eventually(ctx, etl.handshake).Should(MatchError(Or(ContainSubstring("EOF"), ContainSubstring("reset by peer"))))

					Expect(cluster.Annotate(ctx, etl.Unstructured, "profile", "home")).To(Succeed())
					Eventually(ctx, etl.handshake).Should(Succeed())
				})
			} else {
				It("is cut off when allowFrom is set, which a TLSRoute cannot enforce", func(ctx SpecContext) {
					Expect(cluster.Annotate(ctx, etl.Unstructured, "profile", "office")).To(Succeed())
					etl.await(ctx, And(HaveField("Status", "Refused"), HaveField("Reason", "CannotProtect")))
					Eventually(ctx, etl.handshake).ShouldNot(Succeed())
				})
			}

			It("is rejected by a later cluster of the same name, since the Secrets go with their cluster", func(ctx SpecContext) {
				secrets := func() (names []string, err error) {
					var list corev1.SecretList
					err = cluster.Client.List(ctx, &list, client.InNamespace(user.namespace))
					for _, secret := range list.Items {
						if strings.HasPrefix(secret.Name, "etl") {
							names = append(names, secret.Name)
						}
					}
					return names, err
				}
				Expect(secrets()).To(ConsistOf(HavePrefix("etl.ca-"), "etl.scheduler-tls", "etl.client-tls"))

				etl.delete(ctx)
				Expect(etl.scheduler.Kill()).To(Succeed())
				Eventually(ctx, secrets).Should(BeEmpty())

				successor := user.launch(ctx, "etl")
				expectRejection(ctx, successor, etl.files.presented(), foreignCertificate)
				Expect(successor.files.evaluate(ctx, asConfigured, askScheduler)).To(Equal("42"))
			})
		})
	})
})
