//go:build acceptance

package tenants_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

const apiKey = "Y2FuYXJ5OmFwaS1rZXk="

// behindStandIn puts a TLS proxy that asks for an API key in front of the real
// server, whose minimal distribution cannot make one. intercept sees each
// request first, and reports whether it has answered.
func (f *fixture) behindStandIn(intercept func(http.ResponseWriter, *http.Request) bool) {
	target, err := url.Parse(f.server.URL)
	if err != nil {
		f.t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	standIn := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if given := r.Header.Get("Authorization"); !strings.EqualFold(given, "ApiKey "+apiKey) {
			http.Error(w, "unknown: "+given, http.StatusUnauthorized)
		} else if !intercept(w, r) {
			r.SetBasicAuth(f.server.Admin.Username, f.server.Admin.Password)
			proxy.ServeHTTP(w, r)
		}
	}))
	standIn.Config.ErrorLog = log.New(io.Discard, "", 0)
	standIn.StartTLS()
	f.t.Cleanup(standIn.Close)
	f.Env = append(f.Env, "SLUICE_ELASTICSEARCH_ADDRESSES="+standIn.URL+"/", "SLUICE_ELASTICSEARCH_API_KEY="+apiKey,
		"SLUICE_ELASTICSEARCH_USERNAME=", "SLUICE_ELASTICSEARCH_PASSWORD=",
		"SLUICE_ELASTICSEARCH_TLS_CA="+string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: standIn.Certificate().Raw})))
}

func TestAPIKeyAndCustomCAOnAStandIn(t *testing.T) {
	f := onElasticsearch(t)
	var requests atomic.Int32
	f.behindStandIn(func(http.ResponseWriter, *http.Request) bool { requests.Add(1); return false })
	f.Configure(fmt.Sprintf(`resource "sluice_tenant" "t" {
		count = 12
		name  = count.index == 0 ? %[1]q : "%[1]s-${count.index}"
	}`, f.name))
	f.Succeeds("plan -out=saved")
	working := f.Env
	f.Env = slices.Concat(working, []string{"SLUICE_ELASTICSEARCH_API_KEY=wrong"})
	if output := f.Refuses("apply saved", "refused the sign-in"); strings.Contains(output, "inconsistent") {
		t.Errorf("a failed connection changed the plan: %s", output)
	}
	f.Env = working
	f.Applies("12 added")
	f.wantSetting("number_of_shards", "1")

	requests.Store(0)
	f.PlansEmpty()
	if got := requests.Load(); got != 1 {
		t.Errorf("the plan made %d requests, want 1", got)
	}

	for setting, message := range map[string]string{
		"SLUICE_ELASTICSEARCH_TLS_CA=":                                                          "certificate is not trusted",
		"SLUICE_ELASTICSEARCH_API_KEY=x" + apiKey:                                               "refused the sign-in",
		"SLUICE_ELASTICSEARCH_ADDRESSES=" + strings.Replace(f.server.URL, "http:", "https:", 1): "does not speak TLS",
	} {
		f.Env = slices.Concat(working, []string{setting, "TF_LOG=trace", "TF_LOG_PATH=trace.log"})
		if output := f.Refuses("plan", message); strings.Count(output, "Error:") != 1 || strings.Contains(output, apiKey) {
			t.Errorf("want one error, without the key: %s", output)
		}
	}
	if trace, err := f.ReadFile("trace.log"); err != nil || strings.Contains(trace, apiKey) {
		t.Errorf("the trace is missing (%v), or holds the key", err)
	}
}

func TestADocumentThatArrivesDuringADestroyIsNotLost(t *testing.T) {
	for _, c := range []struct {
		name, before string
		wantStatus   int
	}{
		{"before the block", "/_block/write", http.StatusCreated},
		{"after the count", "-batches", http.StatusForbidden},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := onElasticsearch(t)
			f.declare()
			f.Applies("1 added")
			var status atomic.Int32
			f.behindStandIn(func(_ http.ResponseWriter, r *http.Request) bool {
				if strings.HasSuffix(r.URL.Path, c.before) {
					got, _ := f.request(http.MethodPut, f.index+"/_doc/1", "{}")
					status.Store(int32(got))
				}
				return false
			})

			if c.wantStatus == http.StatusCreated {
				f.Refuses("destroy -auto-approve", holdsData)
				f.wantDocument()
				f.addDocument() // the block is lifted
			} else {
				f.Succeeds("destroy -auto-approve")
			}
			if got := int(status.Load()); got != c.wantStatus {
				t.Errorf("the writer was answered %d, want %d", got, c.wantStatus)
			}
		})
	}
}

func TestOnlyTheServersOwnNotFoundMeansGone(t *testing.T) {
	f := onElasticsearch(t)
	f.declare()
	f.Applies("1 added")
	f.behindStandIn(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, f.index) {
			http.NotFound(w, r)
		} else {
			_, _ = io.WriteString(w, "{}")
		}
		return true
	})
	f.Refuses("apply -auto-approve", f.name+"-batches", "404 Not Found")
	f.Succeeds("state show "+address, f.setting("uuid"), `"active"`)
}

// killAfter runs the CLI, and kills it at the request that follows the given
// one. That next request never reaches the server.
func (f *fixture) killAfter(method, pathPart string, args ...string) {
	ctx, kill := context.WithCancel(f.t.Context())
	defer kill()
	direct, dead := f.Env, make(chan struct{})
	var passed atomic.Bool
	f.behindStandIn(func(_ http.ResponseWriter, r *http.Request) bool {
		if passed.Load() {
			kill()
			<-dead
			return true
		}
		passed.Store(r.Method == method && strings.Contains(r.URL.Path, pathPart))
		return false
	})
	result, _ := f.Run(ctx, args...)
	close(dead)
	if ctx.Err() == nil {
		f.t.Fatalf("the CLI was not killed: %s", result.Output)
	}
	f.Env = direct
}

func TestAKilledApplyConverges(t *testing.T) {
	for name, method := range map[string]string{"before the index": http.MethodGet, "after the index": http.MethodPut} {
		t.Run(name, func(t *testing.T) {
			f := onElasticsearch(t)
			f.declare("replicas = 0")
			f.killAfter(method, f.index, "apply", "-auto-approve")
			f.Refuses("apply -auto-approve", "already exists", fmt.Sprintf("id = %q", f.name))
			f.Succeeds("import " + address + " " + f.name)
			f.Applies("Apply complete")
			f.PlansEmpty()
			f.wantEntry(true)
			f.wantSetting("number_of_replicas", "0")
		})
	}
	t.Run("while writes are blocked", func(t *testing.T) {
		f := onElasticsearch(t)
		f.declare()
		f.Applies("1 added")
		f.killAfter(http.MethodPut, "/_block/write", "destroy", "-auto-approve")
		f.Succeeds("destroy -auto-approve")
		f.wantNoIndex()
		f.wantEntry(false)
	})
}
