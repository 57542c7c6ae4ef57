package traffic_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"sync"

	. "github.com/onsi/ginkgo/v2"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

// recorder is a STAND-IN for a tenant's image that keeps all that it is sent. The real scheduler gives its answers.
type recorder struct {
	port int

	mu   sync.Mutex
	seen []request
}

type request struct {
	Host, Path string
	Header     http.Header
}

func startRecorder() *recorder {
	r := &recorder{}
	dask := httputil.NewSingleHostReverseProxy(&url.URL{
		Scheme: "http", Host: net.JoinHostPort("127.0.0.1", strconv.Itoa(scheduler.Ports[harness.DashboardPort])),
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.mu.Lock()
		r.seen = append(r.seen, request{Host: req.Host, Path: req.URL.Path, Header: req.Header.Clone()})
		r.mu.Unlock()
		dask.ServeHTTP(w, req)
	}))
	DeferCleanup(server.Close)
	r.port = server.Listener.Addr().(*net.TCPAddr).Port
	return r
}

func (r *recorder) endpoints() harness.Endpoints {
	return harness.Endpoints{Ports: map[int32]int{harness.DashboardPort: r.port}}
}

func (r *recorder) requests() []request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.seen)
}
