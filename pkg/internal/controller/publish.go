package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/internal/dask"
	"github.com/dask-ingress/dask-ingress/pkg/internal/kube"
)

// serviceGrace is how long a new cluster may lack its Service before that is
// published. The operator is usually quicker, and each patch of ours costs it one too.
const serviceGrace = 3 * time.Second

// publish puts the round's outcome on the DaskCluster, if it is news.
func (c *Controller) publish(ctx context.Context, r *round) error {
	if r.cluster == nil {
		return nil
	}
	before, after := r.published(), r.report()
	if left := serviceGrace - c.clock.Since(r.state.firstSeen); left > 0 && before.Status == "" && after.Reason == ReasonNoService {
		r.pass.RetryIn(left)
		c.states.startWaiting(r.state)
		return nil
	}
	if r.pass.Routed() || len(r.pass.Routes()) > 0 {
		r.state.serving = after.Platform
	} else if after.Status != exposure.Pending {
		r.state.serving = ""
	}

	// Recorded first, so that the watch knows the patch for our own.
	c.states.record(r.state, before, after, r.began)
	if before != after {
		err := c.patch(ctx, r, after)
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err != nil {
			r.state.unannounced = cmp.Or(r.state.unannounced, &before)
			return err
		}
	}
	// A patch whose reply was lost is stored, and still owes its Event.
	if owed := r.state.unannounced; owed != nil {
		before, r.state.unannounced = *owed, nil
	}
	c.announce(ctx, r, before, after)
	return nil
}

func (r *round) report() dask.Report {
	switch {
	case r.refused():
		return dask.Report{Status: exposure.Refused, Reason: r.problem.Reason, Message: r.problem.Message, Platform: r.choice.Name}
	case r.intent == nil && r.problem == nil:
		return dask.Report{}
	}

	report := dask.Report{Status: exposure.Ready, Platform: r.choice.Name}
	if r.problem != nil {
		report.Status, report.Reason, report.Message = exposure.Pending, r.problem.Reason, r.problem.Message
	}
	if r.plan != nil {
		report.DashboardURL, report.SchedulerURL = r.plan.DashboardURL(r.seen), r.plan.SchedulerURL(r.seen)
		report.Notice = exposure.Printable(strings.Join(r.plan.Notices, "; "))
	} else if r.intent != nil {
		// The platform has not spoken, so this is the likeliest URL.
		e := r.intent.Exposure
		report.DashboardURL = e.Ports.Origin(e.Dashboard.Host, e.TLS.Enabled()).URL(e.Dashboard.StatusPath())
	}

	// While earlier routes do the serving, their address is the one that works.
	former := r.formerPlatform()
	if routes := r.pass.Routes(); len(routes) > 0 && (!r.pass.Routed() || (former != "" && !r.working)) {
		published := r.published()
		report.Platform = cmp.Or(former, routes[0].Platform)
		report.DashboardURL = cmp.Or(published.DashboardURL, report.DashboardURL)
		report.SchedulerURL, report.Notice = published.SchedulerURL, published.Notice
		if former != "" && r.choice.Name != "" {
			report.Message = exposure.Printable(fmt.Sprintf("the routes on %s stay until those on %s work: %s", former, r.choice.Name, report.Message))
		}
	}
	return report
}

// patch changes our own annotations only. The UID keeps it off a cluster that
// was made again under the same name.
func (c *Controller) patch(ctx context.Context, r *round, report dask.Report) error {
	var patch struct {
		Metadata struct {
			UID         types.UID          `json:"uid"`
			Annotations map[string]*string `json:"annotations"`
		} `json:"metadata"`
	}
	patch.Metadata.UID = r.cluster.UID
	patch.Metadata.Annotations = map[string]*string{}
	for key, value := range report.Annotations() {
		patch.Metadata.Annotations[key] = nil
		if value != "" {
			patch.Metadata.Annotations[key] = &value
		}
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	mirror := c.inputs.clustersIn(r.key.Namespace)
	collection, served := mirror.Collection(r.key.Namespace)
	if !served {
		return nil
	}
	reply, err := c.server.Client.Patch(ctx, collection, r.key.Name, body)
	if err != nil {
		return kube.Explain(err, "patch the DaskCluster")
	}
	_, err = mirror.Put(reply)
	return err
}

// announce logs a change of status, and makes its Event.
func (c *Controller) announce(ctx context.Context, r *round, before, after dask.Report) {
	if before == after {
		return
	}
	log.FromContext(ctx).Info("Status changed", "status", after.Status, "reason", after.Reason, "message", after.Message,
		"platform", after.Platform, "chosenBecause", r.choice.Why, "url", after.DashboardURL)
	if r.namespace.Terminating {
		return
	}
	cluster := &corev1.ObjectReference{
		APIVersion: dask.Group + "/v1", Kind: dask.ClusterKind().Name,
		Namespace: r.key.Namespace, Name: r.key.Name, UID: r.cluster.UID,
		// The recorder folds Events on one version of an object into a series, which drops their notes.
		ResourceVersion: r.cluster.ResourceVersion,
	}
	event := func(kind, reason, note string) { c.events.Eventf(cluster, nil, kind, reason, "Expose", "%s", note) }

	news := after.Status != before.Status || (after.Status == exposure.Refused && after.Reason != before.Reason)
	switch {
	case !news, after.Status == exposure.Pending && before.Status == "":
	case after.Status == "":
		event(corev1.EventTypeNormal, "Withdrawn", "The cluster is no longer exposed")
	case after.Status == exposure.Ready:
		event(corev1.EventTypeNormal, "Ready", r.readyNote(after))
	case after.Status == exposure.Refused:
		event(corev1.EventTypeWarning, string(after.Reason), after.Message)
	default:
		event(corev1.EventTypeNormal, string(after.Reason), after.Message)
	}
	if after.Notice != "" && after.Notice != before.Notice {
		event(corev1.EventTypeWarning, "Notice", after.Notice)
	}
}

func (r *round) readyNote(report dask.Report) string {
	note := "The dashboard is at " + report.DashboardURL
	if !r.intent.Exposure.Auth.Enabled() {
		note += " with no sign-in (auth.mode is none)"
	}
	return note
}
