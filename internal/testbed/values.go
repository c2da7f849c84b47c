package testbed

import (
	"strings"

	"sluice.local/terraform-provider-sluice/internal/setting"
)

// Values reads a group's settings from NAME=value entries alone, never from this process's environment.
func Values(group setting.Group, env []string) setting.Values {
	given := map[string]string{}
	for _, s := range group.Settings {
		given[s.Name] = ""
		for _, entry := range env {
			if text, found := strings.CutPrefix(entry, group.Variable(s.Name)+"="); found {
				given[s.Name] = text
			}
		}
	}
	return group.Resolve(given)
}
