package acctest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"sluice.local/terraform-provider-sluice/internal/testbed"
)

// TokenEndpoint is a stand-in for an OAuth server and for IBM's IAM. Its tokens
// are those that the testbed's OAuth listener accepts.
type TokenEndpoint struct {
	URL string

	mu      sync.Mutex
	granted []url.Values
}

// NewTokenEndpoint gives tokens for subject to whoever has secret, as a client
// secret or as an IBM API key. A refusal echoes the request, as careless servers do.
func NewTokenEndpoint(t testing.TB, subject, secret string, lifetime time.Duration) *TokenEndpoint {
	e := &TokenEndpoint{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		client, given, _ := r.BasicAuth()
		given, _ = url.QueryUnescape(given)
		accepted := r.PostFormValue("grant_type") == "client_credentials" && client == subject && given == secret ||
			r.PostFormValue("grant_type") == "urn:ibm:params:oauth:grant-type:apikey" && r.PostFormValue("apikey") == secret
		w.Header().Set("Content-Type", "application/json")
		if !accepted {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, given+r.PostForm.Encode())
			return
		}
		e.mu.Lock()
		e.granted = append(e.granted, r.PostForm)
		e.mu.Unlock()
		fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":%.0f}`, testbed.UnsignedToken(subject, time.Now().Add(lifetime)), lifetime.Seconds())
	}))
	t.Cleanup(server.Close)
	e.URL = server.URL
	return e
}

// Granted returns the form of each request that got a token.
func (e *TokenEndpoint) Granted() []url.Values {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.granted)
}
