package appid

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// App ID's limits.
const (
	maxScopes       = 50
	maxRoles        = 50
	maxApplications = 200
)

type roleAccess struct {
	Application string   `json:"application_id"`
	Scopes      []string `json:"scopes"`
}

type role struct {
	ID          string       `json:"id,omitempty"`
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Access      []roleAccess `json:"access"`
}

// scopes lists what a role gives. Another application's scopes carry its id.
func (r role) scopes(base string) (scopes []string) {
	for _, access := range r.Access {
		for _, scope := range access.Scopes {
			if access.Application != base {
				scope = access.Application + "/" + scope
			}
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

func (r role) givesOnly(base, scope string) bool {
	return slices.Equal(r.scopes(base), []string{scope})
}

type scopeList struct {
	Scopes []string `json:"scopes"`
}

func (in *Instance) scopesEndpoint() endpoint {
	return endpoint{"/applications/{id}/scopes", in.Application}
}

func (in *Instance) scopes(ctx context.Context) ([]string, error) {
	list, err := get[scopeList](ctx, in, "the scopes of ibm.app_id_application", in.scopesEndpoint())
	return list.Scopes, err
}

func (in *Instance) roles(ctx context.Context) ([]role, error) {
	list, err := get[struct{ Roles []role }](ctx, in, "the roles", endpoint{path: "/roles"})
	return list.Roles, err
}

func (in *Instance) applications(ctx context.Context) ([]Client, error) {
	list, err := get[struct{ Applications []Client }](ctx, in, "the applications", endpoint{path: "/applications"})
	return list.Applications, err
}

// Catalog is an instance as one run found it, with what that run plans to add.
type Catalog struct {
	*Instance
	knownScopes  []string
	knownRoles   []role
	knownClients []Client

	mu                                          sync.Mutex
	plannedScopes, plannedRoles, plannedClients []string

	replacedScopes sync.Map
}

// Catalog lists the instance, in three requests.
func (in *Instance) Catalog(ctx context.Context) (c *Catalog, err error) {
	c = &Catalog{Instance: in}
	if c.knownScopes, err = in.scopes(ctx); err != nil {
		return nil, err
	}
	if c.knownRoles, err = in.roles(ctx); err != nil {
		return nil, err
	}
	c.knownClients, err = in.applications(ctx)
	return c, err
}

// reserve counts name among the planned additions, and fails if they pass the limit.
func (c *Catalog) reserve(planned *[]string, name string, existing, limit int, what string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(*planned, name) {
		*planned = append(*planned, name)
	}
	if existing+slices.Index(*planned, name) >= limit {
		return fmt.Errorf("there is no room for %q: App ID allows %d %s, and has %d before this plan. Remove some in an apply of their own, or use another instance", name, limit, what, existing)
	}
	return nil
}
