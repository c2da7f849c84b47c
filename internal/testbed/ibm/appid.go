package ibm

import (
	"crypto/rand"
	"net/http"
	"regexp"
	"slices"

	"github.com/google/uuid"
)

const (
	appIDInstance = "0b5c1e0a-7a55-4d0e-9a53-5d2f6c1a9e11"
	appIDBase     = "/management/v4/" + appIDInstance

	maxScopes       = 50
	maxRoles        = 50
	maxApplications = 200
	maxName         = 50
)

var (
	scopeName     = regexp.MustCompile(`^[a-z0-9._]{1,49}$`)
	reservedScope = regexp.MustCompile(`^(appid|openid)`)
)

// Names are not unique here, for roles or applications: App ID does not promise it.
type application struct {
	ClientID       string `json:"clientId"`
	Secret         string `json:"secret"`
	Name           string `json:"name"`
	Type           string `json:"type"`
	OAuthServerURL string `json:"oAuthServerUrl"`
	scopes, roles  []string
}

type roleAccess struct {
	Application string   `json:"application_id"`
	Scopes      []string `json:"scopes"`
}

type role struct {
	ID          string       `json:"id"`
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Access      []roleAccess `json:"access"`
}

// TokenScopes returns the base application's scopes that a client's token can have, or nil for a wrong secret.
func (c *Cloud) TokenScopes(clientID, secret string) (scopes []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	client := find(c.applications, func(a *application) bool { return a.ClientID == clientID && a.Secret == secret })
	for _, r := range c.roles {
		for _, access := range r.Access {
			if client != nil && slices.Contains(client.roles, r.ID) && access.Application == c.Application {
				scopes = append(scopes, access.Scopes...)
			}
		}
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// AppIDNames returns the base application's scopes, and the names of all roles and applications.
func (c *Cloud) AppIDNames() (scopes, roles, applications []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.roles {
		roles = append(roles, r.Name)
	}
	for _, a := range c.applications {
		applications = append(applications, a.Name)
	}
	return slices.Clone(c.applications[0].scopes), roles, applications
}

func (c *Cloud) addApplication(name string) *application {
	a := &application{ClientID: uuid.NewString(), Secret: rand.Text(), Name: name, Type: "regularwebapp", OAuthServerURL: c.URL + "/oauth/v4/" + appIDInstance}
	c.applications = append(c.applications, a)
	return a
}

func (c *Cloud) serveAppID() {
	base := c.addApplication("HRI")
	base.scopes = []string{"hri_data_integrator", "hri_consumer", "hri_internal"}
	c.AppIDURL, c.Application = c.URL+appIDBase, base.ClientID
	for _, scope := range base.scopes {
		c.roles = append(c.roles, &role{ID: uuid.NewString(), Name: "Role " + scope, Access: []roleAccess{{base.ClientID, []string{scope}}}})
	}

	const one = appIDBase + "/applications/{id}"
	c.handleSignedIn("GET "+appIDBase+"/applications", func(*http.Request) reply { return ok(object{"applications": shuffled(c.applications)}) })
	c.handleSignedIn(RegisterClient, withBody(c.registerApplication))
	c.handleSignedIn(GetClient, c.onApplication(func(a *application) reply { return ok(a) }))
	c.handleSignedIn("PUT "+one, changeApplication(c, renameApplication))
	c.handleSignedIn("DELETE "+one, c.onApplication(func(a *application) reply {
		c.applications = slices.DeleteFunc(c.applications, func(other *application) bool { return other == a })
		return reply{status: http.StatusNoContent}
	}))
	c.handleSignedIn("GET "+one+"/scopes", c.onApplication(func(a *application) reply { return ok(object{"scopes": shuffled(a.scopes)}) }))
	c.handleSignedIn(PutScopes, changeApplication(c, c.putScopes))
	c.handleSignedIn("GET "+one+"/roles", c.onApplication(c.rolesOf))
	c.handleSignedIn("PUT "+one+"/roles", changeApplication(c, c.putRoles))

	c.handleSignedIn("GET "+appIDBase+"/roles", func(*http.Request) reply { return ok(object{"roles": shuffled(c.roles)}) })
	c.handleSignedIn(CreateRole, withBody(c.createRole))
	c.handleSignedIn("PUT "+appIDBase+"/roles/{id}", withBody(c.updateRole))
	c.handleSignedIn("DELETE "+appIDBase+"/roles/{id}", c.deleteRole)
}

func ok[T any](body T) reply { return reply{status: http.StatusOK, body: body} }

func (c *Cloud) application(id string) *application {
	return find(c.applications, func(a *application) bool { return a.ClientID == id })
}

func (c *Cloud) role(id string) *role { return find(c.roles, func(r *role) bool { return r.ID == id }) }

func (c *Cloud) onApplication(serve func(*application) reply) func(*http.Request) reply {
	return func(r *http.Request) reply {
		if a := c.application(r.PathValue("id")); a != nil {
			return serve(a)
		}
		return notFound("application")
	}
}

func changeApplication[T any](c *Cloud, change func(*application, T) reply) func(*http.Request) reply {
	return withBody(func(r *http.Request, body T) reply {
		return c.onApplication(func(a *application) reply { return change(a, body) })(r)
	})
}

func (c *Cloud) registerApplication(_ *http.Request, body struct{ Name, Type string }) reply {
	if body.Name == "" || len(body.Name) > maxName || body.Type != "regularwebapp" || len(c.applications) >= maxApplications {
		return invalid("the name or type is wrong, or there are too many applications")
	}
	return ok(c.addApplication(body.Name))
}

func renameApplication(a *application, body struct{ Name string }) reply {
	if body.Name == "" || len(body.Name) > maxName {
		return invalid("the name is wrong")
	}
	a.Name = body.Name
	return reply{status: http.StatusCreated, body: a}
}

// putScopes replaces the whole list. A scope that goes, goes from every role.
func (c *Cloud) putScopes(a *application, body struct{ Scopes []string }) reply {
	malformed := func(scope string) bool { return !scopeName.MatchString(scope) || reservedScope.MatchString(scope) }
	if body.Scopes == nil || len(body.Scopes) > maxScopes || slices.ContainsFunc(body.Scopes, malformed) {
		return invalid("a scope is malformed, or there are too many")
	}
	a.scopes = body.Scopes
	for _, r := range c.roles {
		for i, access := range r.Access {
			if access.Application == a.ClientID {
				r.Access[i].Scopes = slices.DeleteFunc(access.Scopes, func(scope string) bool { return !slices.Contains(a.scopes, scope) })
			}
		}
	}
	return ok(object{"scopes": a.scopes})
}

func (c *Cloud) rolesOf(a *application) reply {
	held := []object{}
	for _, id := range shuffled(a.roles) {
		if r := c.role(id); r != nil {
			held = append(held, object{"id": r.ID, "name": r.Name})
		}
	}
	return ok(object{"roles": held})
}

func (c *Cloud) putRoles(a *application, body struct{ Roles struct{ IDs []string } }) reply {
	if body.Roles.IDs == nil || slices.ContainsFunc(body.Roles.IDs, func(id string) bool { return c.role(id) == nil }) {
		return invalid("a role is unknown")
	}
	a.roles = body.Roles.IDs
	return c.rolesOf(a)
}

func (c *Cloud) isValid(r role) bool {
	return r.Name != "" && !slices.ContainsFunc(r.Access, func(access roleAccess) bool {
		a := c.application(access.Application)
		return a == nil || slices.ContainsFunc(access.Scopes, func(scope string) bool { return !slices.Contains(a.scopes, scope) })
	})
}

func (c *Cloud) createRole(_ *http.Request, body role) reply {
	if !c.isValid(body) || len(c.roles) >= maxRoles {
		return invalid("the role names an unknown scope, or there are too many")
	}
	body.ID = uuid.NewString()
	c.roles = append(c.roles, &body)
	return reply{status: http.StatusCreated, body: body}
}

func (c *Cloud) updateRole(r *http.Request, body role) reply {
	existing := c.role(r.PathValue("id"))
	switch {
	case existing == nil:
		return notFound("role")
	case !c.isValid(body):
		return invalid("the role names an unknown scope")
	}
	body.ID = existing.ID
	*existing = body
	return ok(existing)
}

func (c *Cloud) deleteRole(r *http.Request) reply {
	existing := c.role(r.PathValue("id"))
	if existing == nil {
		return notFound("role")
	}
	c.roles = slices.DeleteFunc(c.roles, func(other *role) bool { return other == existing })
	return reply{status: http.StatusAccepted}
}
