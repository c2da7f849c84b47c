package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"sluice.local/terraform-provider-sluice/gateway"
	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/setting"
)

var ownSettings = setting.Group{
	Name: "gateway",
	Settings: []setting.Setting{
		{Name: "listen", Help: "Address where clients bootstrap; broker N is served on its port + 1 + N. The default is " + defaultListen + "."},
		{Name: "admin", Help: "Address of /healthz and /readyz. None by default."},
		{Name: "advertised_host", Help: "Host that clients are told to dial. By default, that of --listen."},
		{Name: "first_broker_id", Help: "Broker id that gets the first port, where ids are large. The default is 0."},
		{Name: "allow_plaintext", Help: "Listen on an address other than loopback, although the listener has no TLS.", Type: setting.Bool},
		{Name: "keys_dir", Help: "Folder with a file per hash key. A key can also be in SLUICE_KEY_<NAME>."},
		{Name: "log_level", Help: "debug, info (the default), warn or error."},
	},
}

const defaultListen = "127.0.0.1:9192"

func serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve Kafka clients",
		Long:  "Serve Kafka clients. A flag wins over its variable. Secrets have no flag, since others can read a command line:\n",
		Args:  cobra.NoArgs,
	}
	own, cluster, store := addFlags(command, ownSettings), addFlags(command, kafka.Settings), addFlags(command, bundle.Settings)
	command.RunE = func(command *cobra.Command, _ []string) error {
		options, err := parseOptions(own())
		if err != nil {
			return err
		}
		if options.Kafka, err = kafka.ParseConfig(cluster()); err != nil {
			return err
		}
		options.Bundle = store()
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
	name := strings.TrimPrefix(group.Name+"_"+s.Name, ownSettings.Name+"_")
	if name == "bundle_path" {
		return "bundle"
	}
	return strings.ReplaceAll(name, "_", "-")
}

func parseOptions(values setting.Values) (options gateway.Options, err error) {
	options = gateway.Options{
		Listen: cmp.Or(values.Text("listen"), defaultListen), Admin: values.Text("admin"),
		AdvertisedHost: values.Text("advertised_host"), KeysDir: values.Text("keys_dir"),
	}
	if options.AllowPlaintext, err = values.Bool("allow_plaintext", false); err != nil {
		return options, err
	}
	firstID, err := strconv.ParseUint(cmp.Or(values.Text("first_broker_id"), "0"), 10, 31)
	if err != nil {
		return options, fmt.Errorf("--first-broker-id is %q; it must be a broker id", values.Text("first_broker_id"))
	}
	options.FirstBrokerID = int32(firstID)
	if options.KeysDir != "" {
		if _, err := os.ReadDir(options.KeysDir); err != nil {
			return options, fmt.Errorf("--keys-dir must be a folder that the gateway can read: %w", err)
		}
	}

	var level slog.Level
	if err := level.UnmarshalText([]byte(cmp.Or(values.Text("log_level"), "info"))); err != nil {
		return options, fmt.Errorf("--log-level is %q; use debug, info, warn or error", values.Text("log_level"))
	}
	options.Log = slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	return options, nil
}
