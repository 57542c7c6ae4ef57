package kube

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
)

const (
	// ReasonMissingPermission means that the controller lacks a right. Upgrade the chart
	// with the values in use, or add the right to rbac.extraRules.
	ReasonMissingPermission exposure.Reason = "MissingPermission"
	// ReasonWriteRejected means that a quota, an admission policy or a schema turned an
	// object down. The message has the server's reason.
	ReasonWriteRejected exposure.Reason = "WriteRejected"
	// ReasonAPIUnavailable means that the API server failed or did not answer. It clears by itself.
	ReasonAPIUnavailable exposure.Reason = "APIUnavailable"
)

// Error is a failed request. It holds both the server's error and the Pending
// problem that explains it to a user.
type Error struct {
	problem error
	cause   error
}

func (e *Error) Error() string { return e.problem.Error() }

// Unwrap returns the problem and its cause.
func (e *Error) Unwrap() []error { return []error{e.problem, e.cause} }

// Explain wraps the error of a request, described by a phrase such as
// `create the Ingress "a/b"`. It returns nil for nil.
func Explain(err error, action string) error {
	var problem error
	switch {
	case err == nil:
		return nil
	case Denied(err):
		problem = exposure.Wait(ReasonMissingPermission,
			"the controller may not %s; ask an admin to grant it that right (%v)", action, err)
	case rejected(err):
		problem = exposure.Wait(ReasonWriteRejected,
			"the API server would not %s, and is asked again until an admin lifts the cause: %v", action, err)
	default:
		// The URL of a watch differs on each attempt, and so would the message.
		cause := err
		if failure, ok := errors.AsType[*url.Error](err); ok {
			cause = failure.Err
		}
		problem = exposure.Wait(ReasonAPIUnavailable, "could not %s, and will try again: %v", action, cause)
	}
	return &Error{problem: problem, cause: err}
}

// Denied reports whether RBAC turned a request down. Admission uses the same
// status code, so only the authorizer's wording tells them apart.
func Denied(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot ") && strings.Contains(err.Error(), " resource ")
}

// rejected reports whether the server understood a request and will not carry it out.
func rejected(err error) bool {
	switch code := statusCode(err); code {
	case http.StatusUnauthorized, http.StatusNotFound, http.StatusRequestTimeout, http.StatusConflict,
		http.StatusGone, http.StatusTooManyRequests:
		return false
	default:
		return code >= http.StatusBadRequest && code < http.StatusInternalServerError
	}
}

// Uncertain reports whether a failed write may have been stored all the same.
func Uncertain(err error) bool {
	code := statusCode(err)
	return err != nil && (code == 0 || code >= http.StatusInternalServerError)
}

func statusCode(err error) int32 {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status.ErrStatus.Code
	}
	return 0
}
