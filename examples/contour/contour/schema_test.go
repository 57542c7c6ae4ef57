package contour_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"
)

// contourModule is fetched for its CRDs alone, so it is not in go.mod.
const contourModule = "github.com/projectcontour/contour@v1.33.8"

func TestGoldenObjectsFitContoursCRD(t *testing.T) {
	schema := proxySchema(t)
	files, err := filepath.Glob("testdata/*.out.yaml")
	must(t, err)
	checked := 0
	for _, file := range files {
		var golden struct {
			Objects []struct{ Manifest map[string]any }
		}
		data, err := os.ReadFile(file)
		must(t, err)
		must(t, yaml.Unmarshal(data, &golden))
		for _, object := range golden.Objects {
			if object.Manifest["kind"] != "HTTPProxy" {
				continue
			}
			checked++
			if err := validate.AgainstSchema(schema, object.Manifest, strfmt.Default); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
	if checked == 0 {
		t.Error("no golden file has an HTTPProxy")
	}
	misspelt := map[string]any{"metadata": map[string]any{}, "spec": map[string]any{"virtualHost": map[string]any{}}}
	if validate.AgainstSchema(schema, misspelt, strfmt.Default) == nil {
		t.Error("the schema lets an unknown field pass")
	}
}

func proxySchema(t *testing.T) *spec.Schema {
	t.Helper()
	download := exec.CommandContext(t.Context(), "go", "mod", "download", "-json", contourModule)
	download.Dir = t.TempDir()
	out, err := download.Output()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skipf("cannot fetch %s: %v %s", contourModule, err, out)
	}
	must(t, err)
	var module struct{ Dir string }
	must(t, json.Unmarshal(out, &module))
	crds, err := os.ReadFile(filepath.Join(module.Dir, "examples/contour/01-crds.yaml"))
	must(t, err)

	for document := range strings.SplitSeq(string(crds), "\n---\n") {
		var crd struct {
			Metadata struct{ Name string }
			Spec     struct {
				Versions []struct {
					Schema struct{ OpenAPIV3Schema spec.Schema }
				}
			}
		}
		must(t, yaml.Unmarshal([]byte(document), &crd))
		if crd.Metadata.Name == "httpproxies.projectcontour.io" {
			schema := &crd.Spec.Versions[0].Schema.OpenAPIV3Schema
			forbidUnknownFields(schema)
			return schema
		}
	}
	t.Fatalf("%s has no CRD for HTTPProxy", contourModule)
	return nil
}

// forbidUnknownFields makes an error of what the API server would drop in
// silence, such as a misspelt allow list.
func forbidUnknownFields(schema *spec.Schema) {
	if len(schema.Properties) > 0 {
		schema.AdditionalProperties = &spec.SchemaOrBool{Allows: false}
	}
	for name, property := range schema.Properties {
		forbidUnknownFields(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		forbidUnknownFields(schema.Items.Schema)
	}
}
