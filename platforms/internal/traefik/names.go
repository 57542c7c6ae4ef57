package traefik

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
)

// Key joins parts as Traefik does to name a router, backend or Middleware: each
// run of other characters than letters and digits becomes one dash. So "b-c" in
// "a" has the key of "c" in "a-b", and of "b--c" in "a".
func Key(parts ...string) string {
	return strings.Join(strings.FieldsFunc(strings.Join(parts, "-"), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r)
	}), "-")
}

// BackendKey names a port of the cluster's Service behind an Ingress, HTTPRoute or
// TLSRoute. Of two backends with one key, Traefik keeps one for both routes.
func BackendKey(e exposure.Exposure, port exposure.Port) string {
	return Key(e.Cluster.Namespace, e.Service, strconv.Itoa(int(port.Number)))
}
