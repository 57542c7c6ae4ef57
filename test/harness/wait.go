package harness

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

const (
	// patience is generous because a start competes with compilers and other suites for few processors.
	patience     = 3 * time.Minute
	pollInterval = 50 * time.Millisecond
)

// Until calls check until it succeeds. When the context ends, or after three minutes, it returns the last failure.
func Until(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var failure error
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		// A check that the deadline cut short says less than the one before it.
		if failure == nil || ctx.Err() == nil {
			failure = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), failure)
		case <-ticker.C:
		}
	}
}

// Answers returns a check that passes when a loopback URL answers 200.
func Answers(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		page, err := WebClient{}.Get(ctx, url)
		if err != nil {
			return err
		}
		return page.expect(http.StatusOK)
	}
}
