//go:build acceptance

package tenants_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

const updatedInPlace = "0 added, 1 changed, 0 destroyed"

func TestCreateUpdateDestroy(t *testing.T) {
	onBothServers(t, func(t *testing.T, f *fixture) {
		f.declare("shards = 2", "replicas = 0")
		f.Applies("1 added")
		f.wantEntry(true)
		f.wantSetting("number_of_shards", "2")
		f.wantSetting("number_of_replicas", "0")
		mapping := string(f.send(http.MethodGet, f.index+"/_mapping", ""))
		for _, field := range []string{`"integratorId":{"type":"keyword"}`, `"recordCount":{"type":"long","index":false}`, `"metadata":{"type":"object","enabled":false}`} {
			if !strings.Contains(mapping, field) {
				t.Errorf("the mapping lacks %s: %s", field, mapping)
			}
		}
		uuid := f.setting("uuid")

		f.declare("shards = 2", "replicas = 2")
		f.Applies(updatedInPlace)
		f.wantSetting("number_of_replicas", "2")

		f.send(http.MethodPut, f.index+"/_settings", `{"number_of_replicas": 1}`)
		f.Applies(updatedInPlace)
		f.wantSetting("number_of_replicas", "2")

		f.declare("shards = 3")
		f.Refuses("plan", "fixed when an index is created", "shards = 2")
		f.declare()
		f.PlansEmpty()
		f.wantSetting("uuid", uuid)

		f.Succeeds("destroy -auto-approve")
		f.wantNoIndex()
		f.wantEntry(false)
	})
}

func TestTemplatesAndDocumentsAreNotDrift(t *testing.T) {
	onBothServers(t, func(_ *testing.T, f *fixture) {
		f.send(http.MethodPut, "/_index_template/"+f.name, fmt.Sprintf(`{"index_patterns": ["%s*-batches"], "template": {
			"settings": {"number_of_shards": 3}, "mappings": {"properties": {"extra": {"type": "keyword"}}}}}`, f.name))
		f.declare()
		f.Applies("1 added")
		f.wantSetting("number_of_shards", "3")
		f.addDocument()
		f.PlansEmpty()
		f.wantDocument()
	})
}

func TestPartsDeletedFromOutsideAreRecreated(t *testing.T) {
	onBothServers(t, func(_ *testing.T, f *fixture) {
		f.declare("replicas = 0")
		f.Applies("1 added")

		f.send(http.MethodDelete, f.index, "")
		f.Applies(updatedInPlace)
		f.wantSetting("number_of_replicas", "0")

		f.addDocument()
		f.removeEntry()
		f.Applies(updatedInPlace)
		f.wantEntry(true)
		f.wantDocument()

		f.send(http.MethodDelete, f.index, "")
		f.removeEntry()
		f.Applies("1 added, 0 changed, 0 destroyed")
		f.PlansEmpty()
	})
}

func TestImport(t *testing.T) {
	onBothServers(t, func(t *testing.T, f *fixture) {
		f.send(http.MethodPut, f.index, `{"settings": {"number_of_shards": 2, "number_of_replicas": 0}}`)
		f.addDocument()
		f.declare()
		f.Refuses("apply -auto-approve", "already exists", "import {", fmt.Sprintf("id = %q", f.name))

		f.Configure(fmt.Sprintf("import {\n to = %s\n id = %q\n}", address, f.name))
		f.Succeeds("plan -generate-config-out=generated.tf")
		f.Applies("1 imported, 0 added, 0 changed, 0 destroyed")
		f.PlansEmpty()

		f.Succeeds("state rm " + address)
		f.remove("generated.tf")
		f.Configure(tenantHCL(f.name), fmt.Sprintf("import {\n to = %s\n identity = { id = %q }\n}", address, f.name))
		f.Applies("1 imported, 0 added, 0 changed, 0 destroyed")
		f.declare("replicas = 1")
		f.Applies(updatedInPlace)
		f.wantSetting("number_of_replicas", "1")
		f.Refuses("plan -destroy", holdsData)
		f.wantDocument()
		if _, err := f.ReadFile("bundle.json"); err == nil {
			t.Error("the import wrote a bundle")
		}
	})
}

func (f *fixture) remove(file string) {
	f.t.Helper()
	if err := os.Remove(filepath.Join(f.Dir, file)); err != nil {
		f.t.Fatal(err)
	}
}

func TestWithoutElasticsearchAndThenWith(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.declare()
	f.Applies("1 added")
	f.wantEntry(true)
	f.Refuses("apply -auto-approve -state=other.tfstate", "already exists", "import {")
	f.Succeeds("state rm " + address)
	f.Succeeds("import " + address + " " + f.name)
	f.PlansEmpty()

	without := f.Env
	f.server = acctest.Elasticsearch(t)
	f.Env = slices.Concat(without, f.server.Env())
	f.Applies(updatedInPlace)
	f.addDocument()

	f.Env = without
	for _, command := range []string{"apply -auto-approve", "destroy -auto-approve -refresh=false"} {
		f.Refuses(command, "no Elasticsearch is configured")
	}
	f.Succeeds("state show "+address, f.setting("uuid"))
	f.wantEntry(true)
}

func TestSettingsUnknownAtPlan(t *testing.T) {
	f := onElasticsearch(t)
	f.Env = append(f.Env, "SLUICE_ELASTICSEARCH_ADDRESSES=")
	configure := func(attributes ...string) {
		f.Configure(tenantHCL(f.name, attributes...), fmt.Sprintf(`
			resource "terraform_data" "cluster" { input = %q }
			provider "sluice" { elasticsearch = { addresses = [terraform_data.cluster.output] } }`, f.server.URL))
	}
	configure()
	f.Applies("2 added")
	f.addDocument()

	configure("replicas = 0")
	f.Succeeds("apply -auto-approve -replace=terraform_data.cluster", "1 added, 1 changed, 1 destroyed")
	f.wantSetting("number_of_replicas", "0")

	f.Refuses("apply -auto-approve -replace=terraform_data.cluster -replace="+address, "holds 1 document")
	f.wantDocument()
}

func TestFailedCreateLeavesNothing(t *testing.T) {
	f := onElasticsearch(t)
	f.declare("shards = 1024")
	f.Refuses("apply -auto-approve", "creating the index "+f.name, "maximum")
	f.wantNoIndex()
	f.wantEntry(false)
	f.declare()
	f.Applies("1 added, 0 changed, 0 destroyed")
}

func TestRefusedInput(t *testing.T) {
	onBothServers(t, func(_ *testing.T, f *fixture) {
		f.addDocument()
		f.Configure(`resource "sluice_tenant" "t" {
			for_each = toset(["*", "a,b", "Acme", "_all"])
			name     = each.key
		}`)
		f.Refuses("plan", `"*" must be`, `"a,b" must be`, `"Acme" must be`, `"_all" must begin`)
		f.declare("shards = 0", "replicas = -1")
		f.Refuses("validate", "between 1 and 1024", "at least 0")

		f.declare()
		f.Refuses("import "+address+" *", `"*" must be`)
		f.Refuses("import "+address+" nobody", "non-existent")
		f.send(http.MethodPut, f.index+"/_alias/alias-"+f.name+"-batches", "")
		f.Refuses("import "+address+" alias-"+f.name, "is an alias")
		f.wantDocument()
	})
}

func TestDataSources(t *testing.T) {
	onBothServers(t, func(t *testing.T, f *fixture) {
		sources := `
			data "sluice_tenants" "all" { depends_on = [sluice_tenant.t] }
			data "sluice_tenant" "one" { name = sluice_tenant.t.name }
			output "names" { value = data.sluice_tenants.all.names }
			output "one" { value = data.sluice_tenant.one }`
		type outputs struct {
			Names []string
			One   struct {
				Health, Status string
				UUID           string `json:"index_uuid"`
				Documents      *int
				Bytes          int `json:"size_bytes"`
			}
		}
		applied := func() outputs {
			f.Applies("Apply complete")
			got, err := testbed.Outputs[outputs](t.Context(), f.Workspace)
			if err != nil {
				t.Fatal(err)
			}
			return got
		}

		f.Configure(tenantHCL(f.name, "replicas = 0"), sources)
		if got := applied(); !slices.Contains(got.Names, f.name) || !slices.IsSorted(got.Names) {
			t.Errorf("the tenants are %v, want %s among them, sorted", got.Names, f.name)
		}
		f.addDocument()
		if got := applied().One; got.Health != "green" || got.UUID != f.setting("uuid") || got.Documents == nil || *got.Documents != 1 || got.Bytes == 0 {
			t.Errorf("the tenant is %+v", got)
		}
		f.send(http.MethodPost, f.index+"/_close", "")
		if got := applied().One; got.Status != "close" || got.Documents != nil {
			t.Errorf("the closed tenant is %+v", got)
		}

		f.Configure(tenantHCL(f.name), `data "sluice_tenant" "none" { name = "nobody" }`, `data "sluice_tenant" "any" { name = "*" }`)
		f.Refuses("plan", "nobody-batches: the index does not exist", `"*" must be`)
	})
}
