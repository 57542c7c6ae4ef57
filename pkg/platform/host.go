package platform

import "github.com/dask-ingress/dask-ingress/pkg/exposure"

// RequireHosts refuses an exposure without hosts, for platforms that cannot assign them.
func RequireHosts(e exposure.Exposure) error {
	if e.Dashboard.Host == "" || (e.Scheduler != nil && e.Scheduler.Host == "") {
		return exposure.Refuse(exposure.ReasonNoDomain,
			"no domain is configured, so this cluster has no host; ask an admin to set domain in the controller's config")
	}
	return nil
}
