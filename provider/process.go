package provider

import (
	"os"
	"runtime/debug"
	"slices"
	"strings"
)

// TuneProcess removes two costs that Terraform's libraries put on every call,
// which together are most of a large plan's time. The user's own settings win.
func TuneProcess() {
	// The libraries trace each attribute as JSON, which Terraform parses only to drop it.
	if !slices.ContainsFunc(os.Environ(), asksForLogs) {
		for _, variable := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"} {
			_ = os.Setenv(variable, "error") // fails only on a malformed name
		}
	}
	// The live heap is a few megabytes, so the default collects every few calls.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}

func asksForLogs(variable string) bool {
	return strings.HasPrefix(variable, "TF_LOG") && !strings.HasSuffix(variable, "=")
}
