package testbed

import (
	"os"
	"slices"
	"strings"
)

// IsSetting reports whether an environment variable, given by name or as
// NAME=value, configures Sluice or Terraform. Inherited ones are dropped, so
// that a developer's own settings cannot point a test at a real cluster.
func IsSetting(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	if name == "SLUICE_CACHE_DIR" {
		return false
	}
	return strings.HasPrefix(name, "SLUICE_") || strings.HasPrefix(name, "TF_")
}

// environment is this process's without its settings, plus the given ones.
func environment(settings ...string) []string {
	return append(slices.DeleteFunc(os.Environ(), IsSetting), settings...)
}
