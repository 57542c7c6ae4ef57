package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/metadata"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
)

// completionTimeout keeps a cluster that is out of reach from freezing the shell.
const completionTimeout = 5 * time.Second

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	// It fails only for a flag that was never declared.
	utilruntime.Must(cmd.RegisterFlagCompletionFunc(flag, complete))
}

// completeFrom offers those of the candidates that begin with what was typed.
// A completion has nowhere to show an error, so it then offers nothing.
func completeFrom(candidates func(context.Context) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		names, _ := candidates(ctx)
		return slices.DeleteFunc(names, func(name string) bool {
			return !strings.HasPrefix(name, typed) || name != exposure.Printable(name)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

func (g *globals) completeCluster(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completeFrom(g.clusterNames)(cmd, args, typed)
}

func (g *globals) clusterNames(ctx context.Context) ([]string, error) {
	c, err := g.clusters()
	if err != nil {
		return nil, err
	}
	return c.names(ctx)
}

func (g *globals) contextNames(context.Context) ([]string, error) {
	raw, err := g.clientConfig().RawConfig()
	return slices.Sorted(maps.Keys(raw.Contexts)), err
}

func (g *globals) namespaceNames(ctx context.Context) ([]string, error) {
	config, err := g.restConfig()
	if err != nil {
		return nil, err
	}
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	list, err := client.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return namesOf(list.Items), nil
}

func (g *globals) platformNames(context.Context) ([]string, error) {
	var names []string
	for _, p := range g.platforms {
		names = append(names, p.Describe().Name)
	}
	return names, nil
}

func namesOf(objects []metav1.PartialObjectMetadata) []string {
	names := make([]string, len(objects))
	for i := range objects {
		names[i] = objects[i].Name
	}
	return names
}
