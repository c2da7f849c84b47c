// Package ibm is a stand-in for IBM Cloud's token, identity, policy and App ID
// endpoints. It is written from IBM's documentation and SDK, not from
// observation, and is as unkind as those allow: see Quirks and Fault.
package ibm

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
)

// Quirks are the bad habits that a Cloud shows all the time.
type Quirks struct {
	// Lag is how many reads miss a new Service ID, key or policy.
	Lag int
	// PageSize caps every page, whatever the caller asks for.
	PageSize int
	// ThrottleEvery answers every nth request with 429, if it is not 0.
	ThrottleEvery int
	TokenLifetime time.Duration
}

// The two usual sets of quirks.
var (
	Unkind = Quirks{Lag: 2, PageSize: 3, ThrottleEvery: 17, TokenLifetime: time.Hour}
	Calm   = Quirks{PageSize: 100, TokenLifetime: time.Hour}
)

// Cloud is one account with an Event Streams instance and an App ID instance.
type Cloud struct {
	URL, AccountID, EventStreams string
	// APIKey belongs to the Service ID OperatorName, which may do everything.
	APIKey string
	// AppIDURL is the management URL, and Application the client id of the one with the hri_* scopes.
	AppIDURL, Application string

	mux *http.ServeMux

	mu       sync.Mutex
	quirks   Quirks
	faults   []*Fault
	requests []string
	served   int
	tokens   map[string]token

	serviceIDs   []*serviceID
	keys         []*apiKey
	policies     []*policy
	applications []*application
	roles        []*role
}

// OperatorName is the name of the Service ID that owns APIKey.
const OperatorName = "operator"

// Start serves a new account on loopback, until the test ends.
func Start(t testing.TB, quirks Quirks) *Cloud {
	c := &Cloud{AccountID: strings.ToLower(rand.Text()), EventStreams: uuid.NewString(), APIKey: rand.Text() + rand.Text(), quirks: quirks, tokens: map[string]token{}, mux: http.NewServeMux()}
	server := httptest.NewServer(c.mux)
	t.Cleanup(server.Close)
	c.URL = server.URL
	c.addKey(c.addServiceID(OperatorName, "").IAMID, OperatorName, c.APIKey)
	c.handle(IssueToken, c.issueToken)
	c.serveIdentities()
	c.servePolicies()
	c.serveAppID()
	return c
}

// IAMEnv returns the variables that make IAM the provider's back end. Every URL is overridden.
func (c *Cloud) IAMEnv() []string {
	return append(c.signInEnv(), "SLUICE_IBM_EVENT_STREAMS_INSTANCE="+c.EventStreams)
}

// AppIDEnv returns the variables that connect the provider to App ID.
func (c *Cloud) AppIDEnv() []string {
	return append(c.signInEnv(), "SLUICE_IBM_APP_ID_URL="+c.AppIDURL, "SLUICE_IBM_APP_ID_APPLICATION="+c.Application)
}

func (c *Cloud) signInEnv() []string {
	return []string{"SLUICE_IBM_API_KEY=" + c.APIKey, "SLUICE_IBM_IAM_URL=" + c.URL, "SLUICE_IBM_TOKEN_URL=" + c.URL + "/identity/token"}
}

// TakeRequests returns the routes of the requests since the last call, less those that ThrottleEvery refused.
func (c *Cloud) TakeRequests() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.requests
	c.requests = nil
	return taken
}

// object is a JSON object in a reply.
type object map[string]any

type reply struct {
	status int
	body   any
	etag   string
}

func refuse(status int, code, format string, args ...any) reply {
	return reply{status: status, body: object{"errors": []object{{"code": code, "message": fmt.Sprintf(format, args...)}}, "status_code": status, "trace": uuid.NewString()}}
}

func notFound(what string) reply { return refuse(http.StatusNotFound, "not_found", "no such %s", what) }

func invalid(format string, args ...any) reply {
	return refuse(http.StatusBadRequest, "invalid_body", format, args...)
}

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	if r.etag != "" {
		w.Header().Set("ETag", r.etag)
	}
	w.WriteHeader(r.status)
	if r.body != nil {
		_ = json.NewEncoder(w).Encode(r.body)
	}
}

// handle serves a route under the lock, with the quirks and faults.
func (c *Cloud) handle(route string, serve func(*http.Request) reply) {
	c.mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.served++; c.quirks.ThrottleEvery > 0 && c.served%c.quirks.ThrottleEvery == 0 {
			if c.served%2 == 0 {
				w.Header().Set("Retry-After", "0")
			}
			refuse(http.StatusTooManyRequests, "too_many_requests", "slow down").write(w)
			return
		}
		c.requests = append(c.requests, route)
		switch fault := c.takeFault(route); {
		case fault == nil:
			serve(r).write(w)
		case fault.Status != 0:
			sent, _ := io.ReadAll(r.Body)
			refuse(fault.Status, "injected", "refused: %s %s", sent, r.Header.Get("IAM-ApiKey")).write(w)
		default:
			serve(r)
			panic(http.ErrAbortHandler)
		}
	})
}

// handleSignedIn is handle for a route that needs a live token.
func (c *Cloud) handleSignedIn(route string, serve func(*http.Request) reply) {
	c.handle(route, func(r *http.Request) reply {
		if held := c.tokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]; time.Now().After(held.expiry) {
			return refuse(http.StatusUnauthorized, "invalid_token", "the token is unknown or has expired")
		}
		return serve(r)
	})
}

// withBody decodes a request's body, and refuses fields that the service does not have.
func withBody[T any](serve func(*http.Request, T) reply) func(*http.Request) reply {
	return func(r *http.Request) reply {
		var body T
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&body); err != nil || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
			return invalid("the body is not the expected JSON: %v", err)
		}
		return serve(r, body)
	}
}

// find returns the first item that matches, or nil.
func find[T any](items []*T, matches func(*T) bool) *T {
	for _, item := range items {
		if matches(item) {
			return item
		}
	}
	return nil
}
