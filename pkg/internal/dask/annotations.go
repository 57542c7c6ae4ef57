package dask

// Prefix begins every annotation that the controller reads or writes.
const Prefix = "ingress.dask.org/"

// The annotations that users set.
const (
	KeyEnabled       = Prefix + "enabled"
	KeyHost          = Prefix + "host"
	KeyProfile       = Prefix + "profile"
	KeyDashboardPort = Prefix + "dashboard-port"
	KeyScheduler     = Prefix + "scheduler"
)

// The annotations that the controller writes.
const (
	KeyStatus       = Prefix + "status"
	KeyReason       = Prefix + "reason"
	KeyMessage      = Prefix + "message"
	KeyDashboardURL = Prefix + "dashboard-url"
	KeySchedulerURL = Prefix + "scheduler-url"
	KeyPlatform     = Prefix + "platform"
	KeyNotice       = Prefix + "notice"
)

// InputKeys lists the annotations that users set.
func InputKeys() []string {
	return []string{KeyEnabled, KeyHost, KeyProfile, KeyDashboardPort, KeyScheduler}
}

// OutputKeys lists the annotations that the controller writes.
func OutputKeys() []string {
	return []string{KeyStatus, KeyReason, KeyMessage, KeyDashboardURL, KeySchedulerURL, KeyPlatform, KeyNotice}
}
