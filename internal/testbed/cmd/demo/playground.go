package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/quickstart"
)

// invite leaves the settings in the workspace, and prints what to try with them.
func (s *stage) invite() error {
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
  cd %s && . ./env.sh
  kcat -F subscriber.conf -L                                      # the topics that it sees
  kcat -F subscriber.conf -C -e -t %s
  kcat -F integrator.conf -P -t %s -l claim.json
  $EDITOR main.tf && %s apply
`, shellQuote(s.workspace.Dir), quickstart.Alias, quickstart.Topic, shellQuote(filepath.Clean(s.cli)))
	if s.kafka.Fake == nil {
		fmt.Println("\nKafka 4 refuses the SCRAM of librdkafka before 2.6.1, so the integrator needs a recent kcat.")
	}
	return nil
}

func (s *stage) kcatSettings(account testbed.Account) string {
	return fmt.Sprintf("bootstrap.servers=%s\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=SCRAM-SHA-512\nsasl.username=%s\nsasl.password=%s\n",
		s.gateway.Address, account.Username, account.Password)
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
