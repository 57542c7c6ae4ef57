package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/internal/dask"
)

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
