//go:build acceptance

package clients_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

type verdict string

const (
	works  verdict = "works"
	cannot verdict = "cannot"
	fails  verdict = "**fails**"
)

type outcome struct {
	verdict verdict
	why     string // Why the client cannot.
}

type cell struct {
	kafka, client string
	feature       feature
	role          role
}

type results struct {
	mu    sync.Mutex
	cells map[cell]outcome
}

func (r *results) set(where cell, what outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cells[where] = what
}

const (
	tablesBegin = "<!-- From here to the next comment, make test-clients writes this page. -->\n"
	tablesEnd   = "<!-- End of what make test-clients writes. -->\n"
)

// rewrite replaces the tables in a document, provided that every cell was tried.
func (r *results) rewrite(t *testing.T, path string) {
	if all := len(kafkaVersions) * (len(catalog)*len(scenarios)*len(gatewayRoles) + len(programs)); len(r.cells) != all {
		t.Fatalf("%s stays as it is, since this run has only %d of its %d results", path, len(r.cells), all)
	}
	before, rest, _ := strings.Cut(string(must(os.ReadFile(path))(t)), tablesBegin)
	_, after, found := strings.Cut(rest, tablesEnd)
	if !found {
		t.Fatalf("%s needs the lines\n%s%s", path, tablesBegin, tablesEnd)
	}
	if err := os.WriteFile(path, []byte(before+tablesBegin+r.markdown(t)+tablesEnd+after), 0o644); err != nil {
		t.Fatal(err)
	}
}

func (r *results) markdown(t *testing.T) string {
	var text strings.Builder
	var notes footnotes
	for _, version := range kafkaVersions {
		fmt.Fprintf(&text, "\n### Clients on Kafka %s\n\n", version)
		text.WriteString(header("Feature", catalog, func(c client) string { return c.name + "<br>" + c.version(t) }))
		for _, s := range scenarios {
			text.WriteString(row(string(s.feature), catalog, func(c client) string {
				in := func(as role) string { return notes.cite(r.cells[cell{version, c.name, s.feature, as}]) }
				if in(subscriber) == in(relayed) {
					return in(subscriber)
				}
				return fmt.Sprintf("subscriber: %s; relayed: %s", in(subscriber), in(relayed))
			}))
		}
	}
	text.WriteString("\n")
	for i, note := range notes {
		fmt.Fprintf(&text, "%d. %s\n", i+1, note)
	}

	text.WriteString("\n### Kafka's own programs, as relayed clients\n\n")
	text.WriteString(header("Program", kafkaVersions, func(version string) string { return "Kafka " + version }))
	for _, p := range programs {
		text.WriteString(row(string(p.feature), kafkaVersions, func(version string) string {
			return string(r.cells[cell{version, tools.name, p.feature, relayed}].verdict)
		}))
	}
	return text.String() + "\n"
}

func row[Column any](label string, columns []Column, entry func(Column) string) string {
	entries := []string{label}
	for _, column := range columns {
		entries = append(entries, entry(column))
	}
	return "| " + strings.Join(entries, " | ") + " |\n"
}

func header[Column any](label string, columns []Column, title func(Column) string) string {
	return row(label, columns, title) + strings.Repeat("|---", len(columns)+1) + "|\n"
}

type footnotes []string

func (f *footnotes) cite(o outcome) string {
	if o.why == "" {
		return string(o.verdict)
	}
	if !slices.Contains(*f, o.why) {
		*f = append(*f, o.why)
	}
	return fmt.Sprintf("%s (%d)", o.verdict, slices.Index(*f, o.why)+1)
}
