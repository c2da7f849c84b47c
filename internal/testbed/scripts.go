package testbed

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Each function here returns a command, not yet started, that runs a program
// with its libraries, installing those first if needed. It is killed when ctx ends.

// JavaProgram runs a Java source file with the jars of a version of Kafka.
func JavaProgram(ctx context.Context, kafkaVersion, source, tempDir string, args ...string) (*exec.Cmd, error) {
	line, err := kafkaCommandLine(ctx, kafkaVersion, tempDir, source, args)
	if err != nil {
		return nil, err
	}
	return clientCommand(ctx, line[0], line[1:]...)
}

// PythonProgram runs a script with packages given as name==version.
func PythonProgram(ctx context.Context, script string, packages ...string) (*exec.Cmd, error) {
	python := func(dir string) string { return filepath.Join(dir, "bin", "python") }
	dir, err := cached(ctx, "python-"+strings.ReplaceAll(strings.Join(packages, "-"), "==", "-"), func(dir string) error {
		if _, err := run(ctx, exec.Command("python3", "-m", "venv", dir)); err != nil {
			return err
		}
		_, err := run(ctx, exec.Command(python(dir), append([]string{"-m", "pip", "install", "--quiet"}, packages...)...))
		return err
	})
	if err != nil {
		return nil, err
	}
	// -B leaves no bytecode in the checkout.
	return clientCommand(ctx, python(dir), "-B", script)
}

// NodeProgram runs a CommonJS script with one package of npm.
func NodeProgram(ctx context.Context, script, name, version string) (*exec.Cmd, error) {
	dir, err := cached(ctx, "node-"+name+"-"+version, func(dir string) error {
		_, err := run(ctx, exec.Command("npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", name+"@"+version))
		return err
	})
	if err != nil {
		return nil, err
	}
	cmd, err := clientCommand(ctx, "node", script)
	if err != nil {
		return nil, err
	}
	cmd.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(dir, "node_modules"))
	return cmd, nil
}

// GoProgram builds into tempDir the command in a folder of any module, and runs it.
func GoProgram(ctx context.Context, folder, tempDir string) (*exec.Cmd, error) {
	binary := filepath.Join(tempDir, filepath.Base(folder))
	if _, err := run(ctx, exec.Command("go", "build", "-C", folder, "-buildvcs=false", "-o", binary)); err != nil {
		return nil, err
	}
	return clientCommand(ctx, binary)
}
