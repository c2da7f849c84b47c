package bundle_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/bundle"
)

// testdata/format-1.json was written by a release, so it must never be edited.
func golden(t *testing.T) string {
	content, err := os.ReadFile("testdata/format-1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func render(t *testing.T, content string) (*bundle.Bundle, []byte) {
	t.Helper()
	b, err := bundle.Parse([]byte(content))
	if err != nil {
		t.Fatal(err)
	}
	rendered, err := b.Render()
	if err != nil {
		t.Fatal(err)
	}
	return b, rendered
}

func TestFormatOneOpensWhole(t *testing.T) {
	content := golden(t)
	for name, saved := range map[string]string{"as written": content, "by an editor": "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")} {
		b, rendered := render(t, saved)
		if len(b.Entries()) != 9 || !bytes.Equal(rendered, []byte(content)) {
			t.Errorf("%s: %d entries, rendered as\n%s", name, len(b.Entries()), rendered)
		}
		for _, entry := range b.Entries() {
			if _, compileErr := entry.CompileGuardrail(); compileErr != nil || b.Status(entry) != nil {
				t.Errorf("%s: %s: %v %v", name, entry.Key, compileErr, b.Status(entry))
			}
		}
	}
}

func TestAnUnknownControlDisablesItsOptionAndIsKept(t *testing.T) {
	content := strings.Replace(golden(t), `"approval": true`, `"encrypt": true`, 1)
	b, rendered := render(t, content)
	for _, entry := range b.Entries() {
		independent := entry.Kind != "option" && !strings.Contains(entry.Name, "/")
		if status := b.Status(entry); independent != (status == nil) {
			t.Errorf("%s has the status %v", entry.Key, status)
		}
	}
	if string(rendered) != content {
		t.Errorf("the unreadable entry was not written back:\n%s", rendered)
	}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	content := golden(t)
	tenant := `{"kind":"tenant","name":"acme"}`
	for want, damaged := range map[string]string{
		"upgrade Sluice":   strings.Replace(content, `"format_version": 1`, `"format_version": 2`, 1),
		"JSON in UTF-8":    content[:len(content)/2],
		"not a bundle":     `{"entries":[]}`,
		"no list of":       `{"format_version":1,"id":"x"}`,
		"no kind and name": `{"format_version":1,"id":"x","entries":[7]}`,
		`"acme" twice`:     `{"format_version":1,"id":"x","entries":[` + tenant + "," + tenant + `]}`,
	} {
		if _, err := bundle.Parse([]byte(damaged)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
