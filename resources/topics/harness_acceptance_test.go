//go:build acceptance

package topics_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	"sluice.local/terraform-provider-sluice/provider"
)

func TestMain(m *testing.M) { acctest.Main(m) }

var factories = map[string]func() (tfprotov6.ProviderServer, error){
	"sluice": providerserver.NewProtocol6WithError(provider.New("test")()),
}

func topicHCL(name string, attributes ...string) string {
	return fmt.Sprintf("resource \"sluice_topic\" \"it\" {\n  name = %q\n  %s\n}\n", name, strings.Join(attributes, "\n  "))
}

// streamHCL declares the stream <tenant>/clinic.
func streamHCL(tenant string, attributes ...string) string {
	return fmt.Sprintf("resource \"sluice_stream\" \"it\" {\n  tenant = %q\n  data_integrator = \"clinic\"\n  %s\n}\n", tenant, strings.Join(attributes, "\n  "))
}

func streamTopic(tenant, suffix string) string { return "ingest." + tenant + ".clinic." + suffix }

// project is a Terraform working directory whose commands fail the test unless they end as expected.
type project struct {
	*testbed.Workspace
	t *testing.T
}

func newProject(t *testing.T, cli string, env []string) project {
	t.Helper()
	return project{acctest.Workspace(t, cli, "testdata/empty", env...), t}
}

func (p project) configure(hcl ...string) project {
	p.t.Helper()
	if err := p.WriteFile("main.tf", strings.Join(hcl, "\n")); err != nil {
		p.t.Fatal(err)
	}
	return p
}

// run expects an exit code and some words, and returns the output with Terraform's line breaks undone.
func (p project) run(command string, exitCode int, words ...string) string {
	p.t.Helper()
	result, err := p.Run(p.t.Context(), strings.Fields(command)...)
	if err != nil || result.ExitCode != exitCode {
		p.t.Fatalf("%s: exit code %d, want %d (%v)\n%s", command, result.ExitCode, exitCode, err, result.Output)
	}
	output := unwrapped(result.Output)
	for _, want := range words {
		if !strings.Contains(output, want) {
			p.t.Fatalf("%s does not say %q:\n%s", command, want, result.Output)
		}
	}
	return output
}

func unwrapped(output string) string { return strings.Join(strings.Fields(output), " ") }

func (p project) applies(words ...string) {
	p.t.Helper()
	p.run("apply -auto-approve", 0, words...)
}

func (p project) plansNothing() {
	p.t.Helper()
	p.run("plan -detailed-exitcode", 0)
}

func (p project) refusesPlan(words ...string) string {
	p.t.Helper()
	return p.run("plan", 1, words...)
}

// forEachCLI runs a test with Terraform and with OpenTofu.
func forEachCLI(t *testing.T, test func(t *testing.T, cli string)) {
	for name, cli := range map[string]func(testing.TB) string{"terraform": acctest.Terraform, "tofu": acctest.OpenTofu} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, cli(t))
		})
	}
}
