package scheduler

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
)

// ReasonNoTLSListener means that remote clients are asked for, and the scheduler does not
// listen with TLS. Run dask-ingress prepare, and create the cluster again.
const ReasonNoTLSListener exposure.Reason = "NoTLSListener"

// ReasonWrongTLSFiles means that the scheduler's TLS listener does not use the cluster's
// own CA. Mount its files from the Secret that the message names.
const ReasonWrongTLSFiles exposure.Reason = "WrongTLSFiles"

// ReasonNoTLSPort means that no port of the Service leads to the scheduler's TLS
// listener. Add the port that the message gives, and create the cluster again.
const ReasonNoTLSPort exposure.Reason = "NoTLSPort"

const (
	protocolTCP = "tcp"
	protocolTLS = "tls"

	plainPort     = 8786
	dashboardPort = 8787
	tlsPort       = 8788
	tlsPortName   = "tls-comm"

	// listenFlags add TLS beside the plain port, which workers and the operator keep using.
	listenFlags = "--protocol tcp,tls --port 8786,8788"
	// The operator builds the pod and the Service once, so an edit is not enough.
	prepareAdvice = "`dask-ingress prepare -f cluster.yaml` writes this for you; then delete the cluster and create it again"
)

// IsClientPort reports whether port may lead to a listener that is not the
// dashboard. HTTP must never be routed there.
func (t Traits) IsClientPort(port exposure.Port) bool {
	targets := t.targets(port)
	if len(targets) == 0 {
		return slices.Contains([]string{"comm", "tcp-comm", tlsPortName}, port.Target)
	}
	for _, target := range targets {
		for _, listener := range t.Listeners {
			onDashboard := target == t.DashboardPort
			// A websocket listener shares the dashboard's server, and is a hazard instead.
			if listener.Port == target && (!onDashboard || !listener.websocket()) {
				return true
			}
			if listener.Port == 0 && !onDashboard {
				return true
			}
		}
	}
	return false
}

// RemotePort returns the one of ports that leads to a listener which admits
// only the cluster's own clients, or a refusal that says what to add.
func (t Traits) RemotePort(cluster exposure.Cluster, ports []exposure.Port) (exposure.Port, error) {
	listener := slices.IndexFunc(t.Listeners, func(l Listener) bool { return t.onlyTLS(l.Port) })
	if listener < 0 {
		return exposure.Port{}, exposure.Refuse(ReasonNoTLSListener,
			"the scheduler's command line shows no TLS listener, and its plain port is never exposed; add %s to it, %s, and %s (%s)",
			listenFlags, filesAdvice(cluster), portAdvice(tlsPort), prepareAdvice)
	}
	if t.TLSSecret != ServerSecret(cluster) {
		return exposure.Port{}, exposure.Refuse(ReasonWrongTLSFiles,
			"the scheduler's TLS listener does not take its CA, certificate and key from this cluster's own Secret; remove its other TLS settings, %s (%s)",
			filesAdvice(cluster), prepareAdvice)
	}
	for _, port := range ports {
		targets := t.targets(port)
		if len(targets) > 0 && !slices.ContainsFunc(targets, func(target int32) bool { return !t.onlyTLS(target) }) {
			return port, nil
		}
	}
	return exposure.Port{}, exposure.Refuse(ReasonNoTLSPort,
		"no port of the scheduler's Service leads to its TLS listener; %s (%s)", portAdvice(t.Listeners[listener].Port), prepareAdvice)
}

// onlyTLS reports whether the pod's port has a TLS listener and nothing else.
// A script may start one scheduler or another on the same port.
func (t Traits) onlyTLS(port int32) bool {
	return port != 0 && port != t.DashboardPort &&
		slices.Contains(t.Listeners, Listener{protocolTLS, port}) &&
		!slices.ContainsFunc(t.Listeners, func(l Listener) bool { return l.Port == port && l.Protocol != protocolTLS })
}

// targets returns the pod's ports that port may lead to: several containers can use one name.
func (t Traits) targets(port exposure.Port) []int32 {
	if port.Target == "" {
		return []int32{port.Number}
	}
	if number := portNumber(port.Target); number != 0 {
		return []int32{number}
	}
	var numbers []int32
	for _, named := range t.PortNames {
		if named.Name == port.Target {
			numbers = append(numbers, named.Number)
		}
	}
	return numbers
}

func (l Listener) websocket() bool {
	return l.Protocol == "ws" || l.Protocol == "wss"
}

// portNumber returns zero for text that is no port.
func portNumber(text string) int32 {
	number, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(text), "+"), 10, 16)
	if err != nil {
		return 0
	}
	return int32(number)
}

func filesAdvice(cluster exposure.Cluster) string {
	var settings []string
	for _, file := range tlsFiles() {
		settings = append(settings, file.variable+"="+tlsDirectory+"/"+file.key)
	}
	return "mount the Secret " + ServerSecret(cluster) + " at " + tlsDirectory + " and set " + strings.Join(settings, ", ")
}

func portAdvice(port int32) string {
	number := strconv.Itoa(int(port))
	return "add the container port {name: " + tlsPortName + ", containerPort: " + number +
		"} and the Service port {name: " + tlsPortName + ", port: " + number + ", targetPort: " + tlsPortName + "}"
}
