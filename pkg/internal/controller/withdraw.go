package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Withdraw treats every cluster as opted out, and returns once nothing of the
// release is left or ctx ends. No other controller of the release may be running.
func Withdraw(ctx context.Context, mgr manager.Manager, options Options) error {
	c, err := newController(mgr, options)
	if err != nil {
		return err
	}
	c.withdrawing = true
	c.start(ctx)
	if err := c.settle(ctx); err != nil {
		return err
	}

	var left error
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		failed := c.withdrawAll(ctx)
		if failed != nil && ctx.Err() == nil {
			left = failed
			log.FromContext(ctx).Info("Not done yet", "why", left.Error())
		}
		return failed == nil, nil
	})
	if err != nil {
		return fmt.Errorf("not everything was withdrawn: %w", errors.Join(left, err))
	}
	return nil
}

func (c *Controller) withdrawAll(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(workers)
	for _, key := range c.allKeys() {
		group.Go(func() error {
			if _, err := c.Reconcile(ctx, reconcile.Request{NamespacedName: key}); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			if c.engine.Has(key) {
				return fmt.Errorf("%s still has objects; check their finalizers", key)
			}
			return nil
		})
	}
	return group.Wait()
}
