package testbed

import (
	"context"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	modulePath      = "sluice.local/terraform-provider-sluice"
	providerSource  = "sluice.local/sluice/sluice"
	providerVersion = "0.1.0"
)

// Programs are Sluice's two programs, built from the checkout that holds the
// working directory.
type Programs struct {
	Mirror  string // A filesystem mirror that holds the provider.
	Gateway string // The gateway's binary.
}

// BuildPrograms builds both programs under dir.
func BuildPrograms(ctx context.Context, dir string) (Programs, error) {
	mirror, err := BuildProvider(ctx, dir)
	if err != nil {
		return Programs{}, err
	}
	gateway, err := BuildGateway(ctx, dir)
	return Programs{Mirror: mirror, Gateway: gateway}, err
}

// BuildProvider builds the provider into a filesystem mirror under dir, and
// returns the mirror.
func BuildProvider(ctx context.Context, dir string) (string, error) {
	mirror, err := filepath.Abs(filepath.Join(dir, "mirror"))
	if err != nil {
		return "", err
	}
	return mirror, BuildPlugin(ctx, mirror, providerSource, "")
}

// BuildPlugin builds the provider in a folder of this module into a mirror.
func BuildPlugin(ctx context.Context, mirror, source, folder string) error {
	return goBuild(ctx, path.Join(modulePath, folder), PluginPath(mirror, source))
}

// PluginPath is where a mirror keeps the binary of the provider with that source.
func PluginPath(mirror, source string) string {
	return filepath.Join(mirror, source, providerVersion, runtime.GOOS+"_"+runtime.GOARCH,
		"terraform-provider-"+path.Base(source)+"_v"+providerVersion)
}

// BuildGateway builds the gateway under dir, and returns its binary.
func BuildGateway(ctx context.Context, dir string) (string, error) {
	binary, err := filepath.Abs(filepath.Join(dir, "sluice-gateway"))
	if err != nil {
		return "", err
	}
	return binary, goBuild(ctx, modulePath+"/gateway/cmd/sluice-gateway", binary)
}

func goBuild(ctx context.Context, pkg, binary string) error {
	// Without debug tables the link is quicker, and so is Terraform's checksum of the plugin.
	_, err := run(ctx, exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w -X main.version="+providerVersion, "-o", binary, pkg))
	return err
}

// ModuleRoot returns the top of the checkout, for finding examples.
func ModuleRoot(ctx context.Context) (string, error) {
	result, err := run(ctx, exec.Command("go", "list", "-m", "-f", "{{.Dir}}", modulePath))
	return strings.TrimSpace(result.Stdout), err
}
