package provider

import (
	"os"
	"strings"
	"testing"
)

func TestEverySettingIsDocumented(t *testing.T) {
	var pages strings.Builder
	for _, name := range []string{"connections.md", "ibm-cloud.md"} {
		page, err := os.ReadFile("../docs/" + name)
		if err != nil {
			t.Fatal(err)
		}
		pages.Write(page)
	}
	for _, group := range groups {
		for _, s := range group.Settings {
			if row := "| `" + s.Name + "` | `" + group.Variable(s.Name) + "` |"; !strings.Contains(pages.String(), row) {
				t.Errorf("the docs have no row %s", row)
			}
		}
	}
}
