package provider

import (
	"os"
	"strings"
	"testing"
)

func TestEverySettingIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../docs/connections.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, group := range groups {
		for _, s := range group.Settings {
			if row := "| `" + s.Name + "` | `" + group.Variable(s.Name) + "` |"; !strings.Contains(string(page), row) {
				t.Errorf("docs/connections.md has no row %s", row)
			}
		}
	}
}
