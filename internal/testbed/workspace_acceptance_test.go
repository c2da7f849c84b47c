//go:build acceptance

package testbed_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

const greetingHCL = `
variable "name" { default = "nobody" }
variable "greeting" { default = "hello" }
resource "terraform_data" "line" { input = "${var.greeting} ${var.name}" }
output "line" { value = terraform_data.line.output }
`

func forEachCLI(t *testing.T, test func(t *testing.T, cli string)) {
	t.Run("terraform", func(t *testing.T) { test(t, acctest.Terraform(t)) })
	t.Run("tofu", func(t *testing.T) { test(t, acctest.OpenTofu(t)) })
}

func TestWorkspaceAppliesInIsolation(t *testing.T) {
	source := t.TempDir()
	must(t, os.WriteFile(filepath.Join(source, "main.tf"), []byte(greetingHCL), 0o644))
	must(t, os.WriteFile(filepath.Join(source, "terraform.tfstate"), []byte("left by an earlier run"), 0o644))
	t.Setenv("TF_VAR_greeting", "inherited")

	forEachCLI(t, func(t *testing.T, cli string) {
		workspace, err := testbed.NewWorkspace(testbed.WorkspaceOptions{CLI: cli, Source: source, Env: []string{"TF_VAR_name=world"}})
		must(t, err)
		defer workspace.Remove()
		must(t, workspace.Init(t.Context()))
		_, err = workspace.Apply(t.Context())
		must(t, err)

		outputs, err := testbed.Outputs[struct{ Line string }](t.Context(), workspace)
		must(t, err)
		if outputs.Line != "hello world" {
			t.Errorf("output = %q, want hello world", outputs.Line)
		}

		must(t, workspace.Edit("main.tf", `"hello"`, `"goodbye"`))
		plan, err := workspace.Plan(t.Context())
		must(t, err)
		if plan.ExitCode != 2 || !strings.Contains(plan.Output, `"hello world" -> "goodbye world"`) {
			t.Errorf("the plan after an edit exited with %d:\n%s", plan.ExitCode, plan.Output)
		}
	})
}
