package ibm

import (
	"crypto/rand"
	"net/http"
	"slices"

	"github.com/google/uuid"
)

const (
	maxKeysPerIdentity = 20
	shortestKey        = 32
)

type serviceID struct {
	ID          string `json:"id"`
	IAMID       string `json:"iam_id"`
	AccountID   string `json:"account_id"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	lag
}

// apiKey never shows its value again.
type apiKey struct {
	ID       string `json:"id"`
	IAMID    string `json:"iam_id"`
	Name     string `json:"name"`
	Disabled bool   `json:"disabled"`
	value    string
	unlisted bool
	lag
}

// ServiceIDs counts the Service IDs of a name, with their keys.
func (c *Cloud) ServiceIDs(name string) (serviceIDs, keys int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.serviceIDs {
		if s.Name == name {
			serviceIDs, keys = serviceIDs+1, keys+len(c.keysOf(s.IAMID))
		}
	}
	return serviceIDs, keys
}

// UnlistKey leaves a working key out of every listing.
func (c *Cloud) UnlistKey(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	find(c.keys, func(k *apiKey) bool { return k.ID == id }).unlisted = true
}

func (c *Cloud) addServiceID(name, description string) *serviceID {
	id := "ServiceId-" + uuid.NewString()
	s := &serviceID{ID: id, IAMID: "iam-" + id, AccountID: c.AccountID, Name: name, Description: description}
	c.serviceIDs = append(c.serviceIDs, s)
	return s
}

func (c *Cloud) addKey(iamID, name, value string) *apiKey {
	key := &apiKey{ID: "ApiKey-" + uuid.NewString(), IAMID: iamID, Name: name, value: value}
	c.keys = append(c.keys, key)
	return key
}

func (c *Cloud) keysOf(iamID string) []*apiKey {
	return slices.DeleteFunc(slices.Clone(c.keys), func(k *apiKey) bool { return k.IAMID != iamID })
}

func (c *Cloud) hasIdentity(iamID string) bool {
	return find(c.serviceIDs, func(s *serviceID) bool { return s.IAMID == iamID }) != nil
}

func (c *Cloud) serveIdentities() {
	c.handleSignedIn(CreateServiceID, withBody(c.createServiceID))
	c.handleSignedIn(ListServiceIDs, func(r *http.Request) reply {
		name := r.FormValue("name")
		return identityPage(c, r, "serviceids", c.serviceIDs, func(s *serviceID) bool { return (name == "" || s.Name == name) && s.shows() })
	})
	c.handleSignedIn(GetServiceID, func(r *http.Request) reply {
		return found("Service ID", find(c.serviceIDs, func(s *serviceID) bool { return s.ID == r.PathValue("id") && s.shows() }))
	})
	c.handleSignedIn("DELETE /v1/serviceids/{id}", c.deleteServiceID)

	c.handleSignedIn(CreateKey, withBody(c.createKey))
	c.handleSignedIn(ListKeys, func(r *http.Request) reply {
		all := r.FormValue("scope") == "account" && r.FormValue("type") == "serviceid"
		return identityPage(c, r, "apikeys", c.keys, func(k *apiKey) bool { return (all || k.IAMID == r.FormValue("iam_id")) && !k.unlisted && k.shows() })
	})
	c.handleSignedIn(GetKey, func(r *http.Request) reply {
		return found("API key", find(c.keys, func(k *apiKey) bool { return k.ID == r.PathValue("id") && k.shows() }))
	})
	c.handleSignedIn("GET /v1/apikeys/details", func(r *http.Request) reply {
		return found("API key", find(c.keys, func(k *apiKey) bool { return k.value == r.Header.Get("IAM-ApiKey") && k.shows() }))
	})
	c.handleSignedIn("POST /v1/apikeys/{id}/disable", c.changeKey(func(key *apiKey) { key.Disabled = true }))
	c.handleSignedIn(DeleteKey, c.changeKey(func(key *apiKey) { c.keys = slices.DeleteFunc(c.keys, func(k *apiKey) bool { return k == key }) }))
}

func found[T any](what string, item *T) reply {
	if item == nil {
		return notFound(what)
	}
	return reply{status: http.StatusOK, body: item}
}

func identityPage[T any](c *Cloud, r *http.Request, field string, items []*T, listed func(*T) bool) reply {
	matching := slices.DeleteFunc(slices.Clone(items), func(item *T) bool { return !listed(item) })
	part, next, ok := page(c, matching, r.FormValue("pagetoken"), r.FormValue("pagesize"), 20)
	if !ok || r.FormValue("account_id") != c.AccountID {
		return invalid("account_id or pagesize is wrong")
	}
	body := object{field: part}
	if next != "" {
		body["next"] = c.URL + r.URL.Path + "?pagetoken=" + next
	}
	return reply{status: http.StatusOK, body: body}
}

type newServiceID struct {
	AccountID         string `json:"account_id"`
	Name, Description string
}

func (c *Cloud) createServiceID(_ *http.Request, body newServiceID) reply {
	if body.AccountID != c.AccountID || body.Name == "" {
		return invalid("account_id and name are required")
	}
	created := c.addServiceID(body.Name, body.Description)
	created.lag = lag(c.quirks.Lag)
	return reply{status: http.StatusCreated, body: created}
}

func (c *Cloud) deleteServiceID(r *http.Request) reply {
	iamID := "iam-" + r.PathValue("id")
	if !c.hasIdentity(iamID) {
		return notFound("Service ID")
	}
	c.serviceIDs = slices.DeleteFunc(c.serviceIDs, func(s *serviceID) bool { return s.IAMID == iamID })
	c.keys = slices.DeleteFunc(c.keys, func(k *apiKey) bool { return k.IAMID == iamID })
	for _, p := range c.policies {
		if p.iamID() == iamID {
			p.State = deleted
		}
	}
	return reply{status: http.StatusNoContent}
}

type newKey struct {
	AccountID    string `json:"account_id"`
	IAMID        string `json:"iam_id"`
	StoreValue   bool   `json:"store_value"`
	Name, Apikey string
}

func (c *Cloud) createKey(_ *http.Request, body newKey) reply {
	if body.Apikey == "" {
		body.Apikey = rand.Text() + rand.Text()
	}
	switch {
	case !c.hasIdentity(body.IAMID):
		return notFound("identity")
	case body.Name == "" || len(body.Apikey) < shortestKey || len(c.keysOf(body.IAMID)) >= maxKeysPerIdentity:
		return invalid("a key needs a name and %d characters, and an identity has at most %d", shortestKey, maxKeysPerIdentity)
	case find(c.keys, func(k *apiKey) bool { return k.value == body.Apikey }) != nil:
		return refuse(http.StatusConflict, "conflict", "the key %s exists", body.Apikey)
	}
	key := c.addKey(body.IAMID, body.Name, body.Apikey)
	key.lag = lag(c.quirks.Lag)
	return reply{status: http.StatusCreated, body: object{"id": key.ID, "iam_id": key.IAMID, "name": key.Name, "apikey": key.value}}
}

func (c *Cloud) changeKey(change func(*apiKey)) func(*http.Request) reply {
	return func(r *http.Request) reply {
		key := find(c.keys, func(k *apiKey) bool { return k.ID == r.PathValue("id") })
		if key == nil {
			return notFound("API key")
		}
		change(key)
		return reply{status: http.StatusNoContent}
	}
}
