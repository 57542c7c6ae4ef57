// Package signin runs a real oauth2-proxy in front of a STAND-IN for an OpenID Connect provider.
package signin

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"sync"
	"sync/atomic"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

// CookieName is the name of oauth2-proxy's session cookie.
const CookieName = "_oauth2_proxy"

// Proxy is a central oauth2-proxy.
type Proxy struct {
	*harness.Process

	// AuthURL answers 202 or 401, and 403 for a user outside its parameter allowed_groups. It is for auth.url.
	AuthURL string
	// SignInURL begins a login. It is for auth.signInURL.
	SignInURL string
	// Port is oauth2-proxy's loopback port.
	Port int

	provider *mockoidc.MockOIDC
	// The provider hands out its users in order, so logins take turns.
	login    sync.Mutex
	expected atomic.Pointer[mockoidc.MockUser]
}

// Start runs oauth2-proxy as auth.<domain>, with a cookie for the whole domain and any further flags.
func Start(ctx context.Context, cluster *harness.Cluster, domain string, args ...string) (*Proxy, error) {
	port, err := harness.FreePort()
	if err != nil {
		return nil, err
	}
	local, public := fmt.Sprintf("127.0.0.1:%d", port), fmt.Sprintf("http://auth.%s:%d", domain, port)
	p := &Proxy{AuthURL: "http://" + local + "/oauth2/auth", SignInURL: public + "/oauth2/start", Port: port}
	if err := p.startProvider(); err != nil {
		return nil, err
	}
	cluster.OnStop(p.provider.Server.Close)

	p.Process, err = cluster.StartProcess("oauth2-proxy", harness.Command{
		Program: "oauth2-proxy",
		Args: append([]string{
			"--http-address=" + local, "--upstream=static://202", "--reverse-proxy", "--skip-provider-button",
			"--provider=oidc", "--oidc-issuer-url=" + p.provider.Issuer(), "--scope=openid email profile groups",
			"--client-id=" + p.provider.ClientID, "--client-secret=" + p.provider.ClientSecret,
			"--redirect-url=" + public + "/oauth2/callback", "--email-domain=*", "--whitelist-domain=." + domain + ":*",
			"--cookie-domain=." + domain, "--cookie-secure=false", "--cookie-secret=" + (rand.Text() + rand.Text())[:32],
		}, args...),
	})
	if err != nil {
		return nil, err
	}
	return p, p.Await(ctx, harness.Answers("http://"+local+"/ping"))
}

// Login signs a user in through the whole redirect flow, and returns the session for WebClient.Cookies.
func (p *Proxy) Login(ctx context.Context, user string, groups ...string) ([]*http.Cookie, error) {
	page, session, err := p.Visit(ctx, harness.WebClient{}, p.SignInURL+"?rd=/", user, groups...)
	if err == nil && page.Status != http.StatusAccepted {
		err = fmt.Errorf("the login of %s ended with %d at %s\n%s", user, page.Status, page.URL, p.Log())
	}
	return session, err
}

// Visit opens a URL with no session, and signs the user in if it is sent to the provider.
// It returns the page where the redirects end, and the cookies that a browser then holds for that page.
func (p *Proxy) Visit(ctx context.Context, web harness.WebClient, url, user string, groups ...string) (harness.Page, []*http.Cookie, error) {
	p.login.Lock()
	defer p.login.Unlock()
	p.expected.Store(&mockoidc.MockUser{
		Subject: user, PreferredUsername: user, Email: user + "@example.com", EmailVerified: true, Groups: groups,
	})
	defer p.expected.Store(nil)

	jar, err := cookiejar.New(nil)
	if err != nil {
		return harness.Page{}, nil, err
	}
	web.Jar = jar
	page, err := web.Get(ctx, url)
	if err != nil {
		return page, nil, err
	}
	return page, jar.Cookies(page.URL), nil
}

func (p *Proxy) startProvider() (err error) {
	if p.provider, err = mockoidc.NewServer(nil); err != nil {
		return err
	}
	// Left alone, the provider would sign in any client that follows a redirect to it.
	err = p.provider.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == mockoidc.AuthorizationEndpoint {
				user := p.expected.Swap(nil)
				if user == nil {
					http.Error(w, "sign in with Proxy.Login", http.StatusUnauthorized)
					return
				}
				p.provider.QueueUser(user)
			}
			next.ServeHTTP(w, r)
		})
	})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	return p.provider.Start(listener, nil)
}
