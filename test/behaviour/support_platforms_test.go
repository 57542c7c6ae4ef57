package behaviour_test

// The settings that put a cluster on each platform of full.
const (
	onIngress   = "platform: ingress"
	onNginx     = "platform: ingress, ingress: {className: nginx}"
	onUnheardOf = "platform: ingress, ingress: {className: unheard-of}"
	onOpenShift = "platform: openshift"
	onIstio     = "platform: istio, istio: {openshiftRoute: false, authProvider: sso}"
	// onMesh is Istio on OpenShift, since full serves Routes.
	onMesh       = "platform: istio, istio: {authProvider: sso}"
	onGatewayAPI = "platform: gateway-api, " + publicParents
	// onSilentGateway is a Gateway that accepts a route only when a spec does.
	onSilentGateway = "platform: gateway-api, gatewayAPI: {parentRefs: [{namespace: infra, name: silent}]}"

	publicParents = "gatewayAPI: {parentRefs: [{namespace: infra, name: public, sectionName: http}]," +
		" schedulerParentRefs: [{namespace: infra, name: public, sectionName: tls}]}"
)

const (
	authURL     = "http://oauth2-proxy.auth.svc:4180/oauth2/auth"
	forwardAuth = "auth: {mode: forward, url: '" + authURL + "'}"
	allowedNet  = "10.0.0.0/8"
	allowFrom   = "allowFrom: [" + allowedNet + "]"
)

// platform is what differs between platforms in a cluster's life.
type platform struct {
	name, settings, scheme string
	route                  kind
	// The paths of a route's host, Service and port, and how it names the dashboard's port.
	hostAt, serviceAt, portAt, port string
	// change alters a field that the controller set, and addition sets one that it left out.
	change, addition string
}

func (p platform) url(host string) string { return p.scheme + "://" + host + "/status" }

func platforms() []platform {
	return []platform{{
		name: "ingress", settings: onIngress, scheme: "http", route: ingresses,
		hostAt:    ".spec.rules[*].host",
		serviceAt: ".spec.rules[*].http.paths[*].backend.service.name",
		portAt:    ".spec.rules[*].http.paths[*].backend.service.port.number", port: "8787",
		change:   `[{"op": "replace", "path": "/spec/rules/0/http/paths/0/backend/service/port/number", "value": 8786}]`,
		addition: `{"spec": {"defaultBackend": {"service": {"name": "etl-scheduler", "port": {"number": 8786}}}}}`,
	}, {
		name: "openshift", settings: onOpenShift, scheme: "https", route: routes,
		hostAt: ".spec.host", serviceAt: ".spec.to.name", portAt: ".spec.port.targetPort", port: "http-dashboard",
		change:   `{"spec": {"port": null}}`,
		addition: `{"spec": {"alternateBackends": [{"kind": "Service", "name": "other", "weight": 50}]}}`,
	}, {
		name: "istio", settings: onIstio, scheme: "http", route: virtualServices,
		hostAt:    ".spec.hosts[*]",
		serviceAt: ".spec.http[*].route[*].destination.host",
		portAt:    ".spec.http[*].route[*].destination.port.number", port: "8787",
		change:   `{"spec": {"hosts": ["*"]}}`,
		addition: `[{"op": "add", "path": "/spec/http/0/mirror", "value": {"host": "other"}}]`,
	}, {
		name: "gateway-api", settings: onGatewayAPI, scheme: "http", route: httpRoutes,
		hostAt:    ".spec.hostnames[*]",
		serviceAt: ".spec.rules[*].backendRefs[*].name",
		portAt:    ".spec.rules[*].backendRefs[*].port", port: "8787",
		change:   `{"spec": {"hostnames": null}}`,
		addition: `[{"op": "add", "path": "/spec/rules/0/filters", "value": [{"type": "RequestMirror", "requestMirror": {"backendRef": {"name": "other", "port": 80}}}]}]`,
	}}
}

// profilePerPlatform has a profile for each platform, under its name.
func profilePerPlatform() map[string]string {
	byName := map[string]string{}
	for _, p := range platforms() {
		byName[p.name] = p.settings
	}
	return byName
}
