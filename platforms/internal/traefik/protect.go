package traefik

import (
	"net/netip"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// maxAuthResponse leaves room for a sign-in page.
const maxAuthResponse = 1 << 20

// Protect returns the Middlewares that enforce allowFrom and forward auth, and
// that keep the user's cookie and token from the scheduler. The chain is empty
// if e asks for neither. Origin is where browsers reach the dashboard.
//
// Traefik drops a route while one of its Middlewares is missing, so these fail closed.
func Protect(e exposure.Exposure, origin exposure.Origin) (Chain, error) {
	var chain Chain
	protect := func(purpose string, spec MiddlewareSpec) {
		chain.add(middleware(e.Cluster, purpose, platform.RoleProtection, spec))
	}
	if len(e.AllowFrom) > 0 {
		protect("allow", MiddlewareSpec{IPAllowList: new(allowList(e.AllowFrom))})
	}
	if !e.Auth.Enabled() {
		return chain, nil
	}
	if e.Auth.Mode != exposure.AuthForward || e.Auth.URL == "" {
		return Chain{}, exposure.Refuse(exposure.ReasonCannotProtect,
			"Traefik signs users in only through a forward auth service; ask an admin to set auth.mode to forward and auth.url to its address")
	}
	if e.Auth.SignInURL != "" {
		chain.addSignIn(e, origin)
	}
	protect("auth", MiddlewareSpec{ForwardAuth: &ForwardAuth{Address: e.Auth.URL, MaxResponseBodySize: maxAuthResponse}})
	protect("scrub", MiddlewareSpec{Headers: &Headers{CustomRequestHeaders: map[string]string{"Authorization": "", "Cookie": ""}}})
	return chain, nil
}

func allowList(prefixes []netip.Prefix) IPAllowList {
	list := IPAllowList{SourceRange: make([]string, len(prefixes))}
	for i, prefix := range prefixes {
		list.SourceRange[i] = prefix.String()
	}
	return list
}
