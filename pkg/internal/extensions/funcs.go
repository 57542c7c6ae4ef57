package extensions

import (
	"fmt"
	"maps"
	"slices"
	"text/template"
)

// unstableFuncs gives, for each template function whose result can change
// between two calls, the reason.
func unstableFuncs() map[string]string {
	reasons := map[string]string{"lookup": "reads the Kubernetes cluster", "getHostByName": "asks DNS"}
	// Those that format a date fall back to the present for an argument that is none.
	for _, name := range []string{"now", "ago", "date", "dateInZone", "date_in_zone", "htmlDate", "htmlDateInZone", "durationRound"} {
		reasons[name] = "reads the clock"
	}
	for _, name := range []string{
		"randAlpha", "randAlphaNum", "randAscii", "randBytes", "randInt", "randNumeric", "shuffle", "uuidv4",
		"bcrypt", "htpasswd", "encryptAES", "genPrivateKey", "genCA", "genCAWithKey",
		"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
	} {
		reasons[name] = "is random"
	}
	return reasons
}

func unstableError(name, reason string) error {
	return fmt.Errorf("%s %s, but an extension must give the same output each time; pass the result in through values", name, reason)
}

// stableFuncs replaces the functions of Helm that are not pure. The check at
// start-up cannot see into text that reaches "tpl", so they also fail when called.
func stableFuncs() template.FuncMap {
	funcs := template.FuncMap{"keys": sortedKeys, "values": valuesByKey}
	for name, reason := range unstableFuncs() {
		funcs[name] = func(...any) (string, error) { return "", unstableError(name, reason) }
	}
	return funcs
}

// sortedKeys is Helm's "keys", which promises no order, in a fixed one.
func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

// valuesByKey is the same for Helm's "values".
func valuesByKey(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}
