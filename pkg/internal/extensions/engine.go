package extensions

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

// file is the output of one template.
type file struct {
	name string
	text string
}

// execute does what "helm template NAME --namespace NAMESPACE" does.
func (x *Extension) execute(v Values) ([]file, error) {
	release := common.ReleaseOptions{Name: v.Name, Namespace: v.Namespace, Revision: 1, IsInstall: true}
	top, err := coalesce(x.chart, v.beside(x.values), release)
	if err != nil {
		return nil, err
	}
	// An engine without a client does no I/O, so there is nothing to cancel.
	texts, err := engine.Engine{CustomTemplateFuncs: stableFuncs()}.RenderWithContext(context.Background(), x.chart, top)
	if err != nil {
		return nil, err
	}
	var files []file
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if isManifest(name) {
			files = append(files, file{name: name, text: texts[name]})
		}
	}
	return files, nil
}

// deliberate reports whether err comes from a template's own "fail" or
// "required". Helm keeps no type for that, only this wording.
func deliberate(err error) bool {
	return strings.HasPrefix(err.Error(), "execution error at (")
}

func isManifest(name string) bool {
	return !strings.HasPrefix(path.Base(name), "_") && !strings.HasSuffix(name, "NOTES.txt")
}

// source is the text of one template, under the name that Helm gives it.
type source struct {
	name string
	text string
	// printed is false for a file of helpers, or of notes.
	printed bool
}

// templatesOf lists the templates of subcharts before those of their parents,
// whose definitions win.
func templatesOf(root *chart.Chart) []source {
	var sources []source
	for _, c := range slices.Backward(withSubcharts(root)) {
		for _, template := range c.Templates {
			name := path.Join(c.ChartFullPath(), template.Name)
			sources = append(sources, source{name: name, text: string(template.Data), printed: isManifest(name) && c.Metadata.Type != "library"})
		}
	}
	return sources
}

// oneLine joins the lines over which Helm spreads an error.
func oneLine(err error) string {
	return strings.Join(strings.Fields(err.Error()), " ")
}
