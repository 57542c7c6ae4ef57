//go:build !helmutil

package extensions

// This file stands in for coalesce.go until go.mod has the two modules that it
// needs. After "go mod tidy", delete this file and the build line of that one.

import (
	"errors"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/runtime"
)

func applyValues(root *chart.Chart, _ map[string]any) error {
	if len(root.Dependencies()) > 0 || len(root.Schema) > 0 {
		return errors.New("this build supports neither subcharts nor values.schema.json")
	}
	return nil
}

func coalesce(root *chart.Chart, values map[string]any, release common.ReleaseOptions) (common.Values, error) {
	return common.Values{
		"Capabilities": common.DefaultCapabilities,
		"Release": map[string]any{
			"Name": release.Name, "Namespace": release.Namespace, "Revision": release.Revision,
			"IsInstall": release.IsInstall, "IsUpgrade": release.IsUpgrade, "Service": "Helm",
		},
		"Values": common.Values(runtime.DeepCopyJSON(loader.MergeMaps(root.Values, values))),
	}, nil
}
