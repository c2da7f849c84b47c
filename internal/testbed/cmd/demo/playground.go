package main

import (
	"context"
	"fmt"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/quickstart"
)

// invite leaves the settings in the workspace, and prints what to try with them.
func (s *stage) invite(ctx context.Context) error {
	kcat := "kcat"
	if s.kafka.Fake == nil {
		// Kafka 4 refuses the SCRAM of the librdkafka that systems still ship.
		recent, err := testbed.RecentKcat(ctx, s.gateway.Address, s.Subscriber)
		if err != nil {
			return err
		}
		kcat = shellQuote(recent.Path)
	}

	var exports strings.Builder
	for _, variable := range s.workspace.Env {
		if name, value, _ := strings.Cut(variable, "="); testbed.IsSetting(name) && name != "TF_IN_AUTOMATION" {
			fmt.Fprintf(&exports, "export %s=%s\n", name, shellQuote(value))
		}
	}
	files := map[string]string{
		"env.sh":          exports.String(),
		"claim.json":      quickstart.Claim + "\n",
		"integrator.conf": s.kcatSettings(s.Integrator),
		"subscriber.conf": s.kcatSettings(s.Subscriber),
	}
	for name, content := range files {
		if err := s.workspace.WriteFile(name, content); err != nil {
			return err
		}
	}

	heading("The gateway is at %s. Try these in another terminal; Ctrl-C here removes everything.", s.gateway.Address)
	fmt.Printf(`
  cd %[1]s && . ./env.sh
  %[2]s -F subscriber.conf -L
  %[2]s -F integrator.conf -P -t %[3]s -l claim.json
  %[2]s -F subscriber.conf -C -e -t %[4]s
  $EDITOR main.tf && %[5]s apply
`, shellQuote(s.workspace.Dir), kcat, quickstart.Topic, quickstart.Alias, shellQuote(s.cli))
	return nil
}

func (s *stage) kcatSettings(account testbed.Account) string {
	return fmt.Sprintf("bootstrap.servers=%s\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=SCRAM-SHA-512\nsasl.username=%s\nsasl.password=%s\n",
		s.gateway.Address, account.Username, account.Password)
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
