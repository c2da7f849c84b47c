package elastic

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

type settings = map[string]string

// newClient gives every setting, so that a developer's own variables stay out.
func newClient(given settings) (*Client, error) {
	for _, s := range Settings.Settings {
		given[s.Name] += ""
	}
	return NewClient(Settings.Resolve(given))
}

func standIn(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestThereIsNoDefaultAddress(t *testing.T) {
	t.Setenv("ELASTICSEARCH_URL", "http://127.0.0.1:1")
	if _, err := newClient(settings{}); !errors.Is(err, ErrNotConfigured) {
		t.Errorf("got %v", err)
	}
}

func TestRefusedSettings(t *testing.T) {
	const local = "http://127.0.0.1:1"
	for want, given := range map[string]settings{
		"is not a URL":      {"addresses": "127.0.0.1:9200"},
		"address 2 of":      {"addresses": local + ", http://user:canary%@127.0.0.1"},
		"holds credentials": {"addresses": "http://user:canary@127.0.0.1:1"},
		"does not use TLS":  {"addresses": local, "tls_ca_file": "ca.pem"},
		"has no address":    {"password": "canary"},
		"needs both":        {"addresses": local, "password": "canary"},
		"set either":        {"addresses": local, "username": "u", "password": "canary", "api_key": "canary"},
	} {
		if _, err := newClient(given); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("got %v, want %q and no secret", err, want)
		}
	}
}

func TestNamesAddressOneIndex(t *testing.T) {
	for _, name := range []string{"", "*", "a,b", "_all", "-a", "a?b", "a#b", "a/b", "a.b", "A", "é", "a\n", "<a{now/d}>", strings.Repeat("a", 248)} {
		if _, err := ParseName(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
	for _, name := range []string{"24", "a-b_c", strings.Repeat("a", 247)} {
		if parsed, err := ParseName(name); err != nil || parsed.Index() != name+"-batches" {
			t.Errorf("%q gave %q, %v", name, parsed.Index(), err)
		}
	}
}

func TestADeadNodeIsPassedOver(t *testing.T) {
	dead := httptest.NewServer(nil)
	dead.Close()
	live := standIn(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"acknowledged": true}`) })
	client, err := newClient(settings{"addresses": dead.URL + "," + live})
	for i := 0; i < 2 && err == nil; i++ {
		err = client.remove(t.Context(), Name{"a"})
	}
	if err != nil {
		t.Error(err)
	}
}

func TestADeleteThatMayHaveArrivedIsNotRepeated(t *testing.T) {
	for name, answer := range map[string]func(http.ResponseWriter){
		"no reply":         func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"gateway timeout":  func(w http.ResponseWriter) { w.WriteHeader(http.StatusGatewayTimeout) },
		"not acknowledged": func(w http.ResponseWriter) { _, _ = io.WriteString(w, `{"acknowledged": false}`) },
	} {
		var requests atomic.Int32
		client, err := newClient(settings{"addresses": standIn(t, func(w http.ResponseWriter, _ *http.Request) { requests.Add(1); answer(w) })})
		if err != nil {
			t.Fatal(err)
		}
		if err := client.remove(t.Context(), Name{"a"}); err == nil || requests.Load() != 1 {
			t.Errorf("%s: %d requests, and the error %v", name, requests.Load(), err)
		}
	}
}
