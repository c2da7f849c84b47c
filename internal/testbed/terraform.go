package testbed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"
)

// The versions that tests run with, whatever is on PATH.
const (
	TerraformVersion = "1.15.5"
	OpenTofuVersion  = "1.11.5"
)

// Terraform returns the path of the pinned Terraform. It comes from
// conda-forge where there is micromamba, and from HashiCorp otherwise.
func Terraform(ctx context.Context) (string, error) {
	if onPath("micromamba") {
		return condaProgram(ctx, "terraform", TerraformVersion, "terraform")
	}
	prefix, err := cached(ctx, "terraform-"+TerraformVersion, func(dir string) error {
		return downloadTerraform(ctx, filepath.Join(dir, "bin"))
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(prefix, "bin", "terraform"), nil
}

func downloadTerraform(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	release := releases.ExactVersion{
		Product:    product.Terraform,
		Version:    version.Must(version.NewVersion(TerraformVersion)),
		InstallDir: dir,
		Timeout:    10 * time.Minute,
	}
	if _, err := release.Install(ctx); err != nil {
		return fmt.Errorf("downloading from HashiCorp (with micromamba on PATH, conda-forge is used instead): %w", err)
	}
	return nil
}

// OpenTofu returns the path of the pinned OpenTofu.
func OpenTofu(ctx context.Context) (string, error) {
	return condaProgram(ctx, "opentofu", OpenTofuVersion, "tofu")
}

// AnyTerraform returns terraform or tofu from PATH, or else the pinned Terraform.
func AnyTerraform(ctx context.Context) (string, error) {
	for _, program := range []string{"terraform", "tofu"} {
		if path, err := exec.LookPath(program); err == nil {
			return path, nil
		}
	}
	return Terraform(ctx)
}
