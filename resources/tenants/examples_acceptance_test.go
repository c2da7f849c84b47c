//go:build acceptance

package tenants_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExamples(t *testing.T) {
	f := onElasticsearch(t)
	example := func(name string) string {
		content, err := os.ReadFile(filepath.Join("..", "..", "examples", name))
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	resource := example("resources/sluice_tenant/resource.tf")
	f.Configure(resource)
	f.Applies("1 added")

	f.Configure(resource, example("data-sources/sluice_tenant/data-source.tf"), example("data-sources/sluice_tenants/data-source.tf"))
	f.Applies(`"documents" = 0`, `"acme",`)

	for _, file := range []string{"import-by-string-id.tf", "import-by-identity.tf"} {
		f.Succeeds("state rm sluice_tenant.acme")
		f.Configure(resource, example("resources/sluice_tenant/"+file))
		f.Applies("1 imported, 0 added, 0 changed")
	}
	f.Succeeds("state rm sluice_tenant.acme")
	f.Configure(resource)
	f.Succeeds(strings.TrimPrefix(example("resources/sluice_tenant/import.sh"), "terraform "))
	f.PlansEmpty()
}
