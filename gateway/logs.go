package gateway

import (
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
)

// logs has a logger per module, each with a level of its own.
type logs struct {
	gateway, bundle, session, guardrail, records *slog.Logger
}

// parseLogs reads levels such as "warn" and "guardrail=debug".
func parseLogs(settings []string, to io.Writer) (logs, error) {
	var l logs
	modules := map[string]**slog.Logger{"gateway": &l.gateway, "bundle": &l.bundle, "session": &l.session, "guardrail": &l.guardrail, "records": &l.records}
	levels := map[string]slog.Level{}
	for _, text := range settings {
		module, name, perModule := strings.Cut(text, "=")
		if !perModule {
			module, name = "", text
		}
		var level slog.Level
		if level.UnmarshalText([]byte(name)) != nil || perModule && modules[module] == nil {
			return l, fmt.Errorf("--log-level has %q; use debug, info, warn or error, alone or as <module>=<level> for one of %s",
				text, strings.Join(slices.Sorted(maps.Keys(modules)), ", "))
		}
		levels[module] = level
	}
	for module, logger := range modules {
		level, own := levels[module]
		if !own {
			level = levels[""] // info if that is absent too
		}
		*logger = slog.New(slog.NewJSONHandler(to, &slog.HandlerOptions{Level: level})).With("module", module)
	}
	return l, nil
}
