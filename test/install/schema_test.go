package install_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

// jsonSchema is the part of values.schema.json that says which keys there are.
type jsonSchema struct {
	Ref         string                `json:"$ref"`
	Properties  map[string]jsonSchema `json:"properties"`
	Items       *jsonSchema           `json:"items"`
	Definitions map[string]jsonSchema `json:"definitions"`
}

// keysAt follows a path of keys, and steps into the items of each list on the way.
func (root jsonSchema) keysAt(path []string) []string {
	node := root
	for _, key := range path {
		if node = node.Properties[key]; node.Ref != "" {
			node = root.Definitions[strings.TrimPrefix(node.Ref, "#/definitions/")]
		}
		if node.Items != nil {
			node = *node.Items
		}
	}
	return slices.Collect(maps.Keys(node.Properties))
}

var _ = DescribeTable("The schema has every key that the controller lists",
	func(ctx SpecContext, config string, path ...string) {
		var schema jsonSchema
		Expect(json.Unmarshal(must(os.ReadFile(must(harness.Path("charts", "dask-ingress", "values.schema.json")))), &schema)).To(Succeed())

		result := must(harness.CLI(ctx, harness.Identity{}, "run", "--config", must(cluster.WriteFile("config.yaml", config))))
		_, known, found := strings.Cut(strings.TrimSpace(result.Stderr), "unknown key; use one of ")
		Expect(found).To(BeTrue(), result.Stderr)
		Expect(schema.keysAt(path)).To(ContainElements(strings.Split(known, ", ")))
	},
	func(_ string, path ...string) string { return "under ." + strings.Join(path, ".") },
	Entry(nil, "zzzzzz: 1"),
	Entry(nil, "tls: {zzzzzz: 1}", "tls"),
	Entry(nil, "auth: {zzzzzz: 1}", "auth"),
	Entry(nil, "networkPolicy: {zzzzzz: 1}", "networkPolicy"),
	Entry(nil, "extensions: [{zzzzzz: 1}]", "extensions"),
	Entry(nil, "ingress: {zzzzzz: 1}", "ingress"),
	Entry(nil, "openshift: {zzzzzz: 1}", "openshift"),
	Entry(nil, "istio: {zzzzzz: 1}", "istio"),
	Entry(nil, "gatewayAPI: {zzzzzz: 1}", "gatewayAPI"),
	Entry(nil, "gatewayAPI: {parentRefs: [{zzzzzz: 1}]}", "gatewayAPI", "parentRefs"),
)
