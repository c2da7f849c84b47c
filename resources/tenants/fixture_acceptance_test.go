//go:build acceptance

package tenants_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func TestMain(m *testing.M) { acctest.Main(m) }

const address = "sluice_tenant.t"

// fixture is one tenant's workspace, with plain HTTP to check the server by.
type fixture struct {
	*acctest.Project
	t      *testing.T
	server *testbed.Search // nil without Elasticsearch
	name   string
	index  string // as a path
}

func newFixture(t *testing.T, server *testbed.Search) *fixture {
	env := []string{"SLUICE_BUNDLE_PATH=bundle.json"}
	if server != nil {
		env = append(env, server.Env()...)
	}
	name := acctest.Name("t")
	return &fixture{Project: acctest.NewProject(t, acctest.Terraform(t), env...), t: t, server: server, name: name, index: "/" + name + "-batches"}
}

func onBothServers(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	t.Run("Elasticsearch", func(t *testing.T) { test(t, newFixture(t, acctest.Elasticsearch(t))) })
	t.Run("OpenSearch", func(t *testing.T) { test(t, newFixture(t, acctest.OpenSearch(t))) })
}

func onElasticsearch(t *testing.T) *fixture {
	t.Parallel()
	return newFixture(t, acctest.Elasticsearch(t))
}

func tenantHCL(name string, attributes ...string) string {
	return fmt.Sprintf("resource \"sluice_tenant\" \"t\" {\n  name = %q\n  %s\n}\n", name, strings.Join(attributes, "\n  "))
}

func (f *fixture) declare(attributes ...string) { f.Configure(tenantHCL(f.name, attributes...)) }

func (f *fixture) request(method, path, body string) (int, []byte) {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.server.URL+path, strings.NewReader(body))
	if err != nil {
		f.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth(f.server.Admin.Username, f.server.Admin.Password)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		f.t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		f.t.Fatal(err)
	}
	return response.StatusCode, reply
}

func (f *fixture) send(method, path, body string) []byte {
	f.t.Helper()
	status, reply := f.request(method, path, body)
	if status >= http.StatusMultipleChoices {
		f.t.Fatalf("%s %s: %d %s", method, path, status, reply)
	}
	return reply
}

func get[T any](f *fixture, path string) T {
	f.t.Helper()
	var reply T
	if err := json.Unmarshal(f.send(http.MethodGet, path, ""), &reply); err != nil {
		f.t.Fatal(err)
	}
	return reply
}

func (f *fixture) setting(name string) string {
	f.t.Helper()
	reply := get[map[string]struct{ Settings map[string]string }](f, f.index+"/_settings?flat_settings=true")
	return reply[f.index[1:]].Settings["index."+name]
}

func (f *fixture) wantSetting(name, want string) {
	f.t.Helper()
	if got := f.setting(name); got != want {
		f.t.Fatalf("the server has %s = %q, want %q", name, got, want)
	}
}

// addDocument writes without a refresh, so the server does not count the document yet.
func (f *fixture) addDocument() {
	f.t.Helper()
	f.send(http.MethodPut, f.index+"/_doc/1", `{"name": "batch", "unmapped": 7}`)
}

func (f *fixture) wantDocument() {
	f.t.Helper()
	f.send(http.MethodGet, f.index+"/_doc/1", "")
}

func (f *fixture) wantNoIndex() {
	f.t.Helper()
	if status, reply := f.request(http.MethodGet, f.index, ""); status != http.StatusNotFound {
		f.t.Fatalf("the index is there: %d %s", status, reply)
	}
}

func (f *fixture) store() bundle.Store {
	return bundle.NewFileStore(filepath.Join(f.Dir, "bundle.json"))
}

func (f *fixture) key() bundle.Key { return bundle.Key{Kind: "tenant", Name: f.name} }

func (f *fixture) wantEntry(want bool) {
	f.t.Helper()
	stored, err := f.store().Read(f.t.Context(), 0)
	if err != nil {
		f.t.Fatal(err)
	}
	if got := stored.Entry(f.key()) != nil; got != want {
		f.t.Fatalf("the bundle has the tenant: %t, want %t", got, want)
	}
}

func (f *fixture) removeEntry() {
	f.t.Helper()
	if _, err := f.store().Commit(f.t.Context(), false, func(draft *bundle.Bundle) { draft.Forget(f.key()) }); err != nil {
		f.t.Fatal(err)
	}
}
