package exposure_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
)

// Published URLs and live objects bear these names. A change here moves them all.
func TestNamesNeverChange(t *testing.T) {
	demo := exposure.Cluster{Namespace: "team-a", Name: "demo"}
	n := func(count int) string { return strings.Repeat("n", count) }
	for name, c := range map[string]struct{ got, want string }{
		"a hash":                    {exposure.Hash("team-a", "demo"), "slgr3pkyf7"},
		"a cluster's hash":          {demo.Hash(), "slgr3pkyf7"},
		"a text that just fits":     {exposure.Fit(n(63)), n(63)},
		"a text that does not":      {exposure.Fit(n(64)), n(52) + "-zydiugk2wo"},
		"a cut after a dash":        {exposure.Fit(n(51) + "-" + n(20)), n(51) + "-agbivhnooz"},
		"a text with a dot":         {exposure.Fit("a.b"), "a-b-fzztnxeoxk"},
		"a global name":             {demo.GlobalName(""), "demo-team-a-c5hv4vlhfp"},
		"a global name for one use": {demo.GlobalName("tls"), "demo-team-a-tls-33kq3uh655"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Few letters and a shared beginning make names that are easy to confuse.
	label := func(limit int) string {
		text := []byte(strings.Repeat("a", 1+random.IntN(limit)))
		for range 2 {
			if i := random.IntN(len(text)); i > 0 && i < len(text)-1 {
				text[i] = "b-"[random.IntN(2)]
			}
		}
		return string(text)
	}
	owners := map[string]string{}
	for range 20_000 {
		cluster := exposure.Cluster{Namespace: label(63), Name: label(53)}
		global, local := cluster.GlobalName("tls"), cluster.LocalName("dashboard-sign-in")
		if invalid := append(validation.IsDNS1123Label(global), validation.IsDNS1123Label(local)...); len(invalid) > 0 {
			t.Fatalf("%s, %s: %s", global, local, invalid)
		}
		owner := cluster.Namespace + "/" + cluster.Name
		for _, name := range []string{global, cluster.Namespace + "/" + local} {
			if other, taken := owners[name]; taken && other != owner {
				t.Fatalf("%s and %s share the name %s", owner, other, name)
			}
			owners[name] = owner
		}
	}
}
