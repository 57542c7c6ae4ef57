package cli

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dask-ingress/dask-ingress/pkg/internal/config"
)

// settings holds the flags that stand in for a running controller's.
type settings struct {
	configFile, platform, gates string
}

// addFlags takes a phrase for the config that applies without --config.
func (s *settings) addFlags(cmd *cobra.Command, g *globals, usual string) {
	flags := cmd.Flags()
	flags.StringVar(&s.configFile, "config", "", "the controller's config `file` (default "+usual+")")
	flags.StringVar(&s.platform, "platform", "", "the `platform` of every cluster, as "+config.PlatformEnv+" would set it")
	flags.StringVar(&s.gates, "feature-gates", "", "the controller's `gates`, such as SchedulerEndpoint=true")
	completeFlag(cmd, "platform", completeFrom(g.platformNames))
}

// parseFlags finds a mistake in the flags before it can be blamed on a config.
func (s settings) parseFlags(g *globals) (config.Gates, error) {
	gates, err := config.ParseGates(s.gates)
	if err != nil {
		return gates, withCode(exitUsage, err)
	}
	if _, err := config.Parse(nil, config.Options{Platforms: g.platforms, Override: s.platform, Gates: gates}); err != nil {
		return gates, usageError("%s", strings.Replace(err.Error(), config.PlatformEnv, "--platform", 1))
	}
	return gates, nil
}

func (s settings) load(g *globals) (*config.Config, error) {
	gates, err := s.parseFlags(g)
	if err != nil {
		return nil, err
	}
	return config.Load(s.configFile, config.Options{
		Platforms: g.platforms,
		Override:  cmp.Or(s.platform, os.Getenv(config.PlatformEnv)),
		Gates:     gates,
	})
}
