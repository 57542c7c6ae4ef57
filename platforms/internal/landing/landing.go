// Package landing says which requests a proxy must redirect to the dashboard's first page.
package landing

import "github.com/dask-ingress/dask-ingress/pkg/exposure"

// Paths returns the exact paths to redirect to [exposure.Dashboard.StatusPath].
// Dask's own redirect is right only at the root of a host: it escapes a prefix
// that was stripped, and doubles one that the scheduler was given.
func Paths(dashboard exposure.Dashboard) []string {
	switch {
	case dashboard.Path != "":
		return []string{dashboard.Path, dashboard.Path + "/"}
	case dashboard.ServedUnder != "":
		return []string{"/", dashboard.ServedUnder, dashboard.ServedUnder + "/"}
	default:
		return nil
	}
}
