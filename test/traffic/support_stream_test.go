package traffic_test

import (
	"context"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

const (
	streamInterval = 10 * time.Millisecond
	streamLimit    = 5 * time.Minute
)

// stream asks for one URL, one request at a time and with no retry, and counts the outcomes.
type stream struct {
	stop func()

	mu       sync.Mutex
	sent     int
	outcomes map[string]int
}

func outcome(status int) string { return strconv.Itoa(status) + " " + http.StatusText(status) }

// startStream returns once requests flow.
func startStream(ctx context.Context, as harness.WebClient, url string) *stream {
	GinkgoHelper()
	running, cancel := context.WithTimeout(context.WithoutCancel(ctx), streamLimit)
	var group sync.WaitGroup
	s := &stream{outcomes: map[string]int{}, stop: func() { cancel(); group.Wait() }}
	DeferCleanup(s.stop)
	group.Go(func() {
		ticker := time.NewTicker(streamInterval)
		defer ticker.Stop()
		for ; running.Err() == nil; <-ticker.C {
			// The last request is left to finish.
			s.count(statusFor(as, url)(context.WithoutCancel(running)))
		}
	})
	s.awaitMore(ctx)
	return s
}

// finish lets some more requests through, and returns how often each outcome came.
func (s *stream) finish(ctx context.Context) map[string]int {
	GinkgoHelper()
	s.awaitMore(ctx)
	s.stop()
	return maps.Clone(s.outcomes)
}

func (s *stream) count(status int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sent++
	if err != nil {
		s.outcomes[err.Error()]++
		return
	}
	s.outcomes[outcome(status)]++
}

func (s *stream) awaitMore(ctx context.Context) {
	GinkgoHelper()
	sent := func() int {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.sent
	}
	Eventually(ctx, sent).Should(BeNumerically(">=", sent()+25))
}
