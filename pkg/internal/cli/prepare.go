package cli

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dask-ingress/dask-ingress/pkg/internal/manifest"
	"github.com/dask-ingress/dask-ingress/pkg/internal/render"
	"github.com/dask-ingress/dask-ingress/pkg/internal/scheduler"
)

func prepareCommand(g *globals) *cobra.Command {
	var files filenames
	var output format
	cmd := &cobra.Command{
		Use:   "prepare -f FILE",
		Short: "Add what remote clients need to a cluster's manifest",
		Long: `Print each DaskCluster and DaskJob with a mutual-TLS listener, its Service port,
its certificate's volume and the annotations added. Other objects pass through.

The Dask operator never updates a scheduler, so use it before you create the cluster.`,
		Example:           g.examples(`$ prepare -f cluster.yaml | kubectl apply -f -`),
		Args:              onlyFlags,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			documents, err := files.read(cmd)
			if err != nil {
				return err
			}
			objects, err := prepare(documents)
			if err != nil {
				return err
			}
			return writeObjects(cmd, output, objects)
		},
	}
	files.addFlag(cmd)
	output.addFlag(cmd, formatYAML, formatJSON)
	return cmd
}

func prepare(documents []manifest.Document) ([]json.RawMessage, error) {
	if !slices.ContainsFunc(documents, func(d manifest.Document) bool { return render.HasScheduler(d.Kind) }) {
		return nil, render.NoClusterError(documents)
	}
	objects := make([]json.RawMessage, len(documents))
	for i, document := range documents {
		objects[i] = document.JSON
		if !render.HasScheduler(document.Kind) {
			continue
		}
		document, _, err := document.QuoteMetadata()
		if err != nil {
			return nil, err
		}
		if objects[i], err = scheduler.Prepare(document.JSON); err != nil {
			return nil, fmt.Errorf("%s: %w", document.Place, err)
		}
	}
	return objects, nil
}
