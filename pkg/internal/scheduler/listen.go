package scheduler

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
)

// insertionPoint finds where flags may go in a script: after the scheduler's
// name, or after flags that they must override.
var insertionPoint = regexp.MustCompile(`(dask[ \t]+scheduler|dask[-_]scheduler|--port[= \t]+\S*8786['"}]*|--protocol[= \t]+['"]?tcp(?:://)?['"]?)(?:$|[\s;&|)'"])`)

// addListener edits the scheduler's command line. It tries each likely edit and
// keeps the first that [Inspect] reads as intended, so it never has to be sure
// of a script's syntax.
func (d *draft) addListener() error {
	l, container, err := d.launch()
	if err != nil {
		return err
	}
	traits, plain := Inspect(d.Pod), Listener{protocolTCP, plainPort}
	_, hostPort := splitAddress(l.flags[flagHost])
	taken := slices.IndexFunc(traits.PortNames, func(p NamedPort) bool { return p.Number == tlsPort && p.Name != tlsPortName })
	switch {
	case l.requiresEncryption():
		return errors.New("the scheduler requires encryption, which would shut out its workers and the operator; remove its --tls flags and the setting require-encryption")
	case slices.Contains(traits.Listeners, plain) && slices.ContainsFunc(traits.Listeners, func(l Listener) bool { return traits.onlyTLS(l.Port) }):
		return nil
	case hostPort != "":
		return errors.New("the scheduler's --host may name a port, which rules out a second listener; give it an address alone, such as 0.0.0.0")
	case !slices.Equal(traits.Listeners, []Listener{plain}):
		return errors.New("the scheduler does not listen on TCP port 8786 alone, where the operator expects it; remove its --protocol and --port")
	case traits.DashboardPort == tlsPort:
		return fmt.Errorf("the dashboard is on port %d, which the TLS listener needs; move it to %d", tlsPort, dashboardPort)
	case taken >= 0:
		return fmt.Errorf("the container port %s is %d, which the TLS listener needs; move it", exposure.Quote(traits.PortNames[taken].Name), tlsPort)
	}

	for edits := range listenerEdits(container, l.container) {
		trial := *d
		if err := trial.apply(edits...); err != nil {
			return err
		}
		if slices.Equal(Inspect(trial.Pod).Listeners, []Listener{plain, {protocolTLS, tlsPort}}) {
			*d = trial
			return nil
		}
	}
	return fmt.Errorf("the scheduler's command line cannot be edited safely; add %s to it yourself, and run this again", listenFlags)
}

// listenerEdits yields ways to add listenFlags to the container at path.
func listenerEdits(path string, container *corev1.Container) iter.Seq[[]edit] {
	words, split := slices.Concat(container.Command, container.Args), len(container.Command)
	at := func(i int) string {
		if i < split {
			return fmt.Sprintf("%s/command/%d", path, i)
		}
		return fmt.Sprintf("%s/args/%d", path, i-split)
	}
	return func(yield func([]edit) bool) {
		for i, word := range words {
			if args, is := daskCommand("scheduler", programOf(word), words[i+1:]); is {
				list := path + "/args"
				if len(container.Args) == 0 {
					list = path + "/command"
				}
				if !yield(append(dropListenFlags(words, len(words)-len(args), at), extend(list, words, strings.Fields(listenFlags)...)...)) {
					return
				}
			}
			for _, match := range insertionPoint.FindAllStringSubmatchIndex(word, 64) {
				if !yield([]edit{{"replace", at(i), word[:match[3]] + " " + listenFlags + word[match[3]:]}}) {
					return
				}
			}
		}
	}
}

// dropListenFlags removes --protocol and --port from words[from:], last first so that indexes hold.
func dropListenFlags(words []string, from int, at func(int) string) (edits []edit) {
	for i := len(words) - 1; i >= from; i-- {
		flag, _, _ := strings.Cut(words[i], "=")
		if flag == flagPort || flag == flagProtocol || words[i-1] == flagPort || words[i-1] == flagProtocol {
			edits = append(edits, edit{Op: "remove", Path: at(i)})
		}
	}
	return edits
}
