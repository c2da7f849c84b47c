package testbed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// WorkspaceOptions say what a Workspace runs, and on what.
type WorkspaceOptions struct {
	CLI    string   // The path of terraform or tofu.
	Mirror string   // The only source of providers; see BuildProvider.
	Source string   // A folder of HCL to copy. If empty, the workspace starts empty.
	Env    []string // NAME=value settings, such as a server's Env or TF_VAR_name.
}

// A Workspace is a temporary Terraform working directory that neither reads
// nor changes the user's own Terraform settings.
type Workspace struct {
	Dir string
	// Env has every setting that the CLI runs with. A later entry wins.
	Env []string

	cli  string
	root *TempDir
}

// NewWorkspace prepares a workspace. The caller calls Init, and finally Remove.
func NewWorkspace(options WorkspaceOptions) (*Workspace, error) {
	root, err := NewTempDir("workspace")
	if err != nil {
		return nil, err
	}
	w := &Workspace{Dir: filepath.Join(root.Path, "work"), cli: options.CLI, root: root}
	isolation, err := IsolateTerraform(root.Path, options.Mirror)
	w.Env = slices.Concat(isolation, []string{"TF_INPUT=0", "TF_IN_AUTOMATION=1", "TF_CLI_ARGS=-no-color"}, options.Env)
	err = errors.Join(err, os.Mkdir(w.Dir, 0o755))
	if err == nil && options.Source != "" {
		err = os.CopyFS(w.Dir, configurationFS{os.DirFS(options.Source)})
	}
	if err != nil {
		w.Remove()
		return nil, fmt.Errorf("preparing a workspace from %q: %w", options.Source, err)
	}
	return w, nil
}

// IsolateTerraform writes a CLI configuration in dir and returns the variables
// that make Terraform use it: providers come from the mirror alone, and nothing
// is fetched. An empty mirror offers no provider.
func IsolateTerraform(dir, mirror string) ([]string, error) {
	if mirror == "" {
		mirror = filepath.Join(dir, "empty-mirror")
		if err := os.MkdirAll(mirror, 0o755); err != nil {
			return nil, err
		}
	}
	path := filepath.Join(dir, "cli.tfrc")
	config := fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror)
	return []string{"TF_CLI_CONFIG_FILE=" + path, "CHECKPOINT_DISABLE=1"}, os.WriteFile(path, []byte(config), 0o644)
}

// configurationFS hides what an earlier run left in a folder of HCL.
type configurationFS struct{ fs.FS }

func (c configurationFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(c.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return strings.HasPrefix(entry.Name(), ".terraform") || strings.Contains(entry.Name(), ".tfstate")
	}), err
}

// Run runs the CLI. An exit code other than 0 is a result, not an error. If
// ctx ends first, the CLI and its plugins are killed.
func (w *Workspace) Run(ctx context.Context, args ...string) (Result, error) {
	return runToExit(ctx, w.command(args...))
}

// Init runs init, and fails unless that succeeds.
func (w *Workspace) Init(ctx context.Context) error {
	_, err := run(ctx, w.command("init"))
	return err
}

// Plan runs plan with -detailed-exitcode: 0 is empty, 1 refused, 2 has changes.
func (w *Workspace) Plan(ctx context.Context, args ...string) (Result, error) {
	return w.Run(ctx, append([]string{"plan", "-detailed-exitcode"}, args...)...)
}

// Apply runs apply without asking, and fails unless that succeeds.
func (w *Workspace) Apply(ctx context.Context, args ...string) (Result, error) {
	return run(ctx, w.command(append([]string{"apply", "-auto-approve"}, args...)...))
}

// Outputs decodes a workspace's outputs, sensitive ones too, as one JSON object
// keyed by name. T is usually a struct with json tags.
func Outputs[T any](ctx context.Context, w *Workspace) (T, error) {
	var decoded T
	result, err := run(ctx, w.command("output", "-json"))
	if err != nil {
		return decoded, err
	}
	var outputs map[string]struct{ Value json.RawMessage }
	if err := json.Unmarshal([]byte(result.Stdout), &outputs); err != nil {
		return decoded, fmt.Errorf("reading outputs: %w", err)
	}
	values := make(map[string]json.RawMessage, len(outputs))
	for name, output := range outputs {
		values[name] = output.Value
	}
	object, err := json.Marshal(values)
	if err == nil {
		err = json.Unmarshal(object, &decoded)
	}
	return decoded, err
}

// WriteFile creates or replaces a file of the workspace.
func (w *Workspace) WriteFile(name, content string) error {
	return os.WriteFile(filepath.Join(w.Dir, name), []byte(content), 0o644)
}

// ReadFile returns a file of the workspace.
func (w *Workspace) ReadFile(name string) (string, error) {
	content, err := os.ReadFile(filepath.Join(w.Dir, name))
	return string(content), err
}

// Edit replaces text in a file. The text must occur exactly once, so that a
// test cannot pass on an edit that missed.
func (w *Workspace) Edit(name, text, replacement string) error {
	content, err := w.ReadFile(name)
	if err != nil {
		return err
	}
	if n := strings.Count(content, text); n != 1 {
		return fmt.Errorf("%s has %q %d times, not once", name, text, n)
	}
	return w.WriteFile(name, strings.Replace(content, text, replacement, 1))
}

// Remove deletes the workspace with its state. It destroys no resource.
func (w *Workspace) Remove() { w.root.Remove() }

func (w *Workspace) command(args ...string) *exec.Cmd {
	cmd := exec.Command(w.cli, args...)
	cmd.Dir = w.Dir
	cmd.Env = environment(w.Env...)
	return cmd
}
