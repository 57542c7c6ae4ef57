// Package browser drives a headless Chromium, for which every host name is loopback.
package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/chromedp/chromedp"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

// ErrNotInstalled means that there is no browser. A test may then skip, unless CI is "true".
var ErrNotInstalled = errors.New("found no Chromium; install it, or set CHROMIUM to the path of Chromium or Chrome")

// LivePlots is a condition for WaitFor. It holds once a Dask status page has shown new tasks in its task stream
// since the condition was first asked, which only a working websocket brings about.
const LivePlots = `(() => {
	const latest = Math.max(0, ...[...(window.Bokeh?.documents[0]?.all_models ?? [])]
		.filter(model => model.data?.worker_thread && model.data?.start)
		.flatMap(source => [...source.data.start]));
	if (latest > 0) window.firstTask ??= latest;
	return latest > window.firstTask;
})()`

// Browser is one tab.
type Browser struct {
	tab    context.Context
	cancel func()
}

// Find returns the browser named by CHROMIUM, or else one on PATH, or else ErrNotInstalled.
func Find() (string, error) {
	if path := os.Getenv("CHROMIUM"); path != "" {
		return exec.LookPath(path)
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNotInstalled
}

// Start opens a browser with an empty profile, which ends with the cluster.
// The URLs that it opens must name their port.
func Start(ctx context.Context, cluster *harness.Cluster) (*Browser, error) {
	path, err := Find()
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.WindowSize(1400, 900),
		chromedp.DisableGPU,
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		// Chromium's own calls home all use the default ports, and must reach nothing.
		chromedp.Flag("host-resolver-rules", "MAP *:80 ~NOTFOUND, MAP *:443 ~NOTFOUND, MAP * 127.0.0.1"),
		// Chromium does not start as root with its sandbox on.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	allocator, closeBrowser := chromedp.NewExecAllocator(context.WithoutCancel(ctx), options...)
	tab, closeTab := chromedp.NewContext(allocator)
	b := &Browser{tab: tab, cancel: func() { closeTab(); closeBrowser() }}
	cluster.OnStop(b.Stop)

	// The browser lives as long as the context of its first action.
	defer context.AfterFunc(ctx, b.cancel)()
	if err := chromedp.Do(tab); err != nil {
		return nil, fmt.Errorf("starting %s: %w", path, err)
	}
	return b, nil
}

// Open loads a page.
func (b *Browser) Open(ctx context.Context, url string) error {
	_, err := run(ctx, b, chromedp.Navigate(url))
	return err
}

// Location returns the URL of the page, after redirects.
func (b *Browser) Location(ctx context.Context) (string, error) {
	return run(ctx, b, chromedp.Location())
}

// WaitFor returns once a JavaScript expression is true.
func (b *Browser) WaitFor(ctx context.Context, condition string) error {
	return harness.Until(ctx, func(ctx context.Context) error {
		holds, err := run(ctx, b, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		if err == nil && !holds {
			return errors.New("this is still false: " + condition)
		}
		return err
	})
}

// Screenshot writes what the window shows to a PNG file.
func (b *Browser) Screenshot(ctx context.Context, file string) error {
	picture, err := run(ctx, b, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, picture, 0o644)
}

// Stop closes the browser.
func (b *Browser) Stop() error {
	b.cancel()
	return nil
}

func run[T any](ctx context.Context, b *Browser, action chromedp.Action[T]) (T, error) {
	tab, cancel := context.WithCancel(b.tab)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	return chromedp.Run(tab, action)
}
