package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/internal/config"
	"github.com/dask-ingress/dask-ingress/pkg/internal/converge"
	"github.com/dask-ingress/dask-ingress/pkg/internal/intent"
	"github.com/dask-ingress/dask-ingress/pkg/internal/kube"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// overlap is how long old routes outlast the readiness of new ones. A proxy
// reports a route before it serves it, if it reports at all.
const overlap = 5 * time.Second

// prune deletes what the cluster should no longer have.
func (c *Controller) prune(ctx context.Context, r *round) error {
	retain, blind := c.retention(r), c.checkRoutesVisible(ctx, r)
	retain.AllButRoutes = blind != nil
	return errors.Join(r.pass.Prune(ctx, retain), blind)
}

// checkRoutesVisible returns why the cluster may have routes that we cannot see
// for now. A kind that was never granted is not trouble, but least privilege.
func (c *Controller) checkRoutesVisible(ctx context.Context, r *round) error {
	names := r.pass.Platforms()
	if r.cluster != nil {
		names = append(names, r.published().Platform)
	}
	for _, name := range names {
		if p := c.config.Default.Named(name); p != nil {
			if err := c.engine.Readable(ctx, p.Describe().Kinds[0], r.key.Namespace); err != nil && !kube.Denied(err) {
				return err
			}
		}
	}
	return nil
}

// retention decides which of the cluster's objects stay.
func (c *Controller) retention(r *round) converge.Retention {
	switch {
	case r.refused() && r.problem.Reason != intent.ReasonDisabled && r.service != nil:
		// A typo should cost no CA and no issuance.
		return converge.Retention{Keep: func(live *converge.Live) bool { return live.Role == platform.RoleCertificate }}
	case r.intent == nil || r.service == nil:
		return converge.Retention{Keep: func(*converge.Live) bool { return false }}
	}

	protections := protectionsOf(r.intent.Exposure)
	routed, moving := r.pass.Routed(), c.moving(r)
	return converge.Retention{Trackers: !routed, Keep: func(live *converge.Live) bool {
		route := live.Role == platform.RoleRoute
		switch {
		case route && live.Lacks(protections), live.ClientPort() && r.intent.Exposure.Scheduler == nil:
			return false
		case !routed || r.pass.Wants(live.Ref) || r.pass.Postponed(live):
			// Trouble around us deletes nothing.
			return true
		case live.Platform != r.choice.Name:
			blocksTheNew := route && r.seen.AddressInUse
			return moving && !blocksTheNew
		default:
			return false
		}
	}}
}

// moving reports whether a former platform's routes must go on serving.
func (c *Controller) moving(r *round) bool {
	if !r.working || r.formerPlatform() == "" {
		r.state.workingSince = time.Time{}
		return r.formerPlatform() != ""
	}
	if r.state.workingSince.IsZero() {
		r.state.workingSince = c.clock.Now()
	}
	left := overlap - c.clock.Since(r.state.workingSince)
	if left > 0 {
		r.pass.RetryIn(left)
	}
	return left > 0
}

// formerPlatform names another platform than the chosen one that still has routes.
func (r *round) formerPlatform() string {
	routes := r.pass.Routes()
	if i := slices.IndexFunc(routes, func(route *converge.Live) bool { return route.Platform != r.choice.Name }); i >= 0 {
		return routes[i].Platform
	}
	return ""
}

// serving names the platform that serves the cluster now, or "".
func (c *Controller) serving(ctx context.Context, r *round) (string, error) {
	if routes := r.pass.Routes(); len(routes) > 0 {
		return routes[0].Platform, nil
	}
	// Seeing no routes proves nothing if their kind cannot be read. The published
	// platform is a tenant's to forge, so it can only make us wait, never choose.
	profile := r.intent.Profile
	if last := profile.Named(r.published().Platform); last != nil && profile.Platform == config.Auto {
		if err := c.engine.Readable(ctx, last.Describe().Kinds[0], r.key.Namespace); err != nil {
			return "", err
		}
	}
	// Someone may have deleted the route, which is no reason to move.
	return r.state.serving, nil
}

// protectionsOf lists what protects an exposure. A route that was made without
// one of these is less protected than it should be. Later releases must give
// the same strings, since routes record them.
func protectionsOf(e exposure.Exposure) []string {
	var protections []string
	if e.Auth.Enabled() {
		protections = append(protections, "auth:"+exposure.Hash(string(e.Auth.Mode), e.Auth.URL))
	}
	if len(e.AllowFrom) > 0 {
		protections = append(protections, "allowFrom:"+exposure.Hash(fmt.Sprint(e.AllowFrom)))
	}
	for _, guard := range e.Guards {
		protections = append(protections, "extension:"+guard)
	}
	return protections
}
