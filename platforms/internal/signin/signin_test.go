package signin_test

import (
	"testing"

	"github.com/dask-ingress/dask-ingress/platforms/internal/signin"
)

func TestURL(t *testing.T) {
	for given, want := range map[string]string{
		"https://a/start":          "https://a/start?rd=$back",
		"https://a/start?":         "https://a/start?rd=$back",
		"https://a/start?card=1":   "https://a/start?card=1&rd=$back",
		"https://a/start?x=1#top":  "https://a/start?x=1&rd=$back#top",
		"https://a/start?rd=/home": "https://a/start?rd=/home",
	} {
		if got := signin.URL(given, "$back"); got != want {
			t.Errorf("%s gives %s, want %s", given, got, want)
		}
	}
}
