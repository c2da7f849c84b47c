//go:build acceptance

package testbed_test

import (
	"net/http"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func TestElasticsearchAsksForItsPassword(t *testing.T) {
	search := acctest.Elasticsearch(t)
	if status := createIndex(t, search.URL, testbed.Account{}); status != http.StatusUnauthorized {
		t.Errorf("without an account: status %d, want 401", status)
	}
	if status := createIndex(t, search.URL, search.Admin); status != http.StatusOK {
		t.Errorf("as the super user: status %d, want 200", status)
	}
}

func TestOpenSearchCreatesAnIndex(t *testing.T) {
	if status := createIndex(t, acctest.OpenSearch(t).URL, testbed.Account{}); status != http.StatusOK {
		t.Errorf("status %d, want 200", status)
	}
}

func createIndex(t *testing.T, url string, account testbed.Account) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, url+"/"+acctest.Name("index"), nil)
	must(t, err)
	if account.Username != "" {
		request.SetBasicAuth(account.Username, account.Password)
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	return response.StatusCode
}
