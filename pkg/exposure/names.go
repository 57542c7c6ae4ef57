package exposure

import (
	"crypto/sha256"
	"encoding/base32"
	"strings"
)

const (
	// maxLabel is the length of a DNS label, and so the strictest limit on a name.
	maxLabel = 63
	// hashLength gives 50 bits, so that 10,000 names collide once in 20 million installs.
	hashLength = 10
)

// Hash returns ten lower-case letters and digits that stand for parts.
// Names and URLs are made from it, so its output must never change.
func Hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:hashLength])
}

// Fit returns text if it fits in a DNS label, and otherwise its beginning
// followed by a hash of the whole, so that long texts stay distinct.
func Fit(text string) string {
	if len(text) <= maxLabel && !strings.Contains(text, ".") {
		return text
	}
	return withHash(text, Hash(text))
}

func withHash(text, hash string) string {
	text = strings.ReplaceAll(text, ".", "-")
	text = text[:min(len(text), maxLabel-len(hash)-1)]
	return strings.TrimRight(text, "-") + "-" + hash
}

// Hash stands for the cluster's namespace and name.
func (c Cluster) Hash() string {
	return Hash(c.Namespace, c.Name)
}

// LocalName names an object in the cluster's own namespace, such as
// "demo-dashboard" for the purpose "dashboard".
func (c Cluster) LocalName(purpose string) string {
	return Fit(c.Name + "-" + purpose)
}

// GlobalName is a DNS label that no other cluster or purpose has, for objects
// in a shared namespace and for hosts. Joining the parts with dashes would not
// do: "a-b" in "c" would meet "a" in "b-c".
func (c Cluster) GlobalName(purpose string) string {
	text := c.Name + "-" + c.Namespace
	if purpose != "" {
		text += "-" + purpose
	}
	return withHash(text, Hash(c.Namespace, c.Name, purpose))
}
