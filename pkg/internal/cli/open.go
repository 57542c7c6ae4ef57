package cli

import (
	"fmt"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/dask-ingress/dask-ingress/pkg/internal/dask"
)

func openCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:               "open NAME",
		Short:             "Open a cluster's dashboard in the browser",
		Long:              "Print the URL of an exposed dashboard, and open it in the browser.",
		Example:           g.examples(`$ open etl -n team-a`),
		Args:              oneCluster,
		ValidArgsFunction: g.completeCluster,
		RunE: func(cmd *cobra.Command, args []string) error {
			_, cluster, err := g.cluster(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			r := reportOf(cluster)
			if err := r.problem(g); err != nil {
				return err
			}
			if err := checkURL(dask.KeyDashboardURL, r.DashboardURL, "http", "https"); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), r.DashboardURL)
			if err := browser.OpenURL(r.DashboardURL); err != nil {
				return fmt.Errorf("no browser opened (%w); open the URL yourself", err)
			}
			return nil
		},
	}
}
