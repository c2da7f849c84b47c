package acctest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/testbed"
)

const requireProvider = `terraform {
  required_providers {
    sluice = { source = "sluice.local/sluice/sluice" }
  }
}
`

// Project is a Workspace whose methods fail the test unless the CLI does as
// they say. A command is its arguments, separated by spaces.
type Project struct {
	*testbed.Workspace
	t testing.TB
}

// NewProject returns an initialized workspace that declares nothing yet.
func NewProject(t testing.TB, cli string, env ...string) *Project {
	t.Helper()
	source := t.TempDir()
	if err := os.WriteFile(filepath.Join(source, "versions.tf"), []byte(requireProvider), 0o644); err != nil {
		t.Fatal(err)
	}
	return &Project{Workspace: Workspace(t, cli, source, env...), t: t}
}

// Configure replaces main.tf with the given blocks.
func (p *Project) Configure(blocks ...string) {
	p.t.Helper()
	if err := p.WriteFile("main.tf", strings.Join(blocks, "\n")+"\n"); err != nil {
		p.t.Fatal(err)
	}
}

// Succeeds runs a command that has to exit with 0 and print each of the phrases.
func (p *Project) Succeeds(command string, phrases ...string) string {
	p.t.Helper()
	return p.expect(0, command, phrases)
}

// Refuses runs a command that has to exit with 1 and print each of the phrases.
func (p *Project) Refuses(command string, phrases ...string) string {
	p.t.Helper()
	return p.expect(1, command, phrases)
}

// Applies is Succeeds for an apply.
func (p *Project) Applies(phrases ...string) string {
	p.t.Helper()
	return p.Succeeds("apply -auto-approve", phrases...)
}

// PlansEmpty requires a plan without changes.
func (p *Project) PlansEmpty() string {
	p.t.Helper()
	return p.Succeeds("plan -detailed-exitcode")
}

// expect returns the output on one line, since the CLI wraps its messages.
func (p *Project) expect(exitCode int, command string, phrases []string) string {
	p.t.Helper()
	result, err := p.Run(p.t.Context(), strings.Fields(command)...)
	if err != nil || result.ExitCode != exitCode {
		p.t.Fatalf("%s: exit code %d (%v), want %d\n%s", command, result.ExitCode, err, exitCode, result.Output)
	}
	output := strings.Join(strings.Fields(result.Output), " ")
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			p.t.Fatalf("%s did not print %q\n%s", command, phrase, result.Output)
		}
	}
	return output
}
