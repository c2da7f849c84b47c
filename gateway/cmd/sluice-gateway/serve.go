package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sluice.local/terraform-provider-sluice/gateway"
	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/setting"
)

func serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve Kafka clients",
		Long:  "Serve Kafka clients. A flag wins over its variable. Secrets have no flag, since others can read a command line:\n",
		Args:  cobra.NoArgs,
	}
	own, cluster, store := addFlags(command, gateway.Settings), addFlags(command, kafka.Settings), addFlags(command, bundle.Settings)
	command.RunE = func(command *cobra.Command, _ []string) error {
		options, err := gateway.ParseOptions(own(), cluster(), store(), os.Stderr)
		if err != nil {
			return err
		}
		return gateway.Run(command.Context(), options)
	}
	return command
}

// addFlags declares a flag per setting, and returns a function that resolves them once they are parsed.
func addFlags(command *cobra.Command, group setting.Group) func() setting.Values {
	explicit := map[string]string{}
	for _, s := range group.Settings {
		if s.Secret {
			command.Long += fmt.Sprintf("\n  %-36s %s", group.Variable(s.Name), s.Help)
			continue
		}
		set := func(value string) error { explicit[s.Name] = value; return nil }
		declare := command.Flags().Func
		if s.Type == setting.Bool {
			declare = command.Flags().BoolFunc
		}
		declare(flagName(group, s), fmt.Sprintf("%s [%s]", s.Help, group.Variable(s.Name)), set)
	}
	return func() setting.Values { return group.Resolve(explicit) }
}

func flagName(group setting.Group, s setting.Setting) string {
	name := strings.TrimPrefix(group.Name+"_"+s.Name, gateway.Settings.Name+"_")
	if name == "bundle_path" {
		return "bundle"
	}
	return strings.ReplaceAll(name, "_", "-")
}
