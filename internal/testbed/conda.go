package testbed

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

// condaPackage installs one package of conda-forge and returns its prefix.
func condaPackage(ctx context.Context, name, version string) (string, error) {
	return cached(ctx, name+"-"+version, func(dir string) error {
		if !onPath("micromamba") {
			return fmt.Errorf("micromamba is needed to get %s from conda-forge: install micromamba and put it on PATH", name)
		}
		// Installs share micromamba's downloads, so they take turns.
		unlock, err := lockCache(ctx, "micromamba")
		if err != nil {
			return err
		}
		defer unlock()
		_, err = run(ctx, exec.Command("micromamba", "create", "--yes", "--quiet",
			"--root-prefix", filepath.Join(filepath.Dir(dir), "micromamba"), "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", name+"="+version))
		return err
	})
}

// condaProgram returns the path of a program in a package of conda-forge.
func condaProgram(ctx context.Context, name, version, program string) (string, error) {
	prefix, err := condaPackage(ctx, name, version)
	if err != nil {
		return "", err
	}
	return filepath.Join(prefix, "bin", program), nil
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
