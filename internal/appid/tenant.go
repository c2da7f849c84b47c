package appid

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"sluice.local/terraform-provider-sluice/internal/ibm"
)

const tenantScopePrefix = "tenant_"

var tenantPattern = regexp.MustCompile(`^[a-z0-9_]{1,42}$`)

// TenantScope returns the scope that gives access to a tenant.
func TenantScope(tenant string) (string, error) {
	if !tenantPattern.MatchString(tenant) {
		return "", fmt.Errorf("%q cannot have a scope in App ID: use up to 42 lowercase letters, digits and '_', and no '-'", tenant)
	}
	return tenantScopePrefix + tenant, nil
}

// Presence is how much of a tenant's scope and role exists.
type Presence int

// The degrees of presence.
const (
	Absent  Presence = iota
	Damaged          // one of the two is missing, or the role gives something else
	Whole
)

// roleOf finds a scope's role: the one of that name, or else one that gives only that scope.
func (in *Instance) roleOf(roles []role, scope string) (role, bool) {
	at := slices.IndexFunc(roles, func(r role) bool { return r.Name == scope && in.owns(r) })
	if at < 0 {
		at = slices.IndexFunc(roles, func(r role) bool { return r.givesOnly(in.Application, scope) })
	}
	if at < 0 {
		return role{}, false
	}
	return roles[at], true
}

// owns is false for a role that serves only other applications, such as another deployment's.
func (in *Instance) owns(r role) bool {
	return len(r.Access) == 0 || slices.ContainsFunc(r.Access, func(access roleAccess) bool { return access.Application == in.Application })
}

// Presence reports on a tenant's scope as the catalog found it.
func (c *Catalog) Presence(scope string) Presence {
	r, hasRole := c.roleOf(c.knownRoles, scope)
	switch hasScope := slices.Contains(c.knownScopes, scope); {
	case hasScope && r.givesOnly(c.Application, scope):
		return Whole
	case hasScope || hasRole:
		return Damaged
	}
	return Absent
}

// PlanTenant refuses a tenant for whose scope or role there is no room.
func (c *Catalog) PlanTenant(scope string) error {
	if !slices.Contains(c.knownScopes, scope) {
		if err := c.reserve(&c.plannedScopes, scope, len(c.knownScopes), maxScopes, "scopes per application"); err != nil {
			return err
		}
	}
	if _, hasRole := c.roleOf(c.knownRoles, scope); !hasRole {
		return c.reserve(&c.plannedRoles, scope, len(c.knownRoles), maxRoles, "roles")
	}
	return nil
}

// PlanReplacement notes that this run deletes a tenant's scope and role, and makes them again.
func (c *Catalog) PlanReplacement(scope string) { c.replacedScopes.Store(scope, true) }

// IsReplaced reports whether PlanReplacement has had the scope so far.
func (c *Catalog) IsReplaced(scope string) bool {
	_, replaced := c.replacedScopes.Load(scope)
	return replaced
}

// HasTenant reports whether a tenant's scope or role exists now.
func (in *Instance) HasTenant(ctx context.Context, scope string) (bool, error) {
	scopes, err := in.scopes(ctx)
	if err != nil || slices.Contains(scopes, scope) {
		return err == nil, err
	}
	roles, err := in.roles(ctx)
	_, hasRole := in.roleOf(roles, scope)
	return hasRole, err
}

// EnsureTenant adds or repairs a tenant's scope, and the role that gives only that scope.
func (in *Instance) EnsureTenant(ctx context.Context, scope string) error {
	if _, err := in.scopeChanges.Do(ctx, scopeChange{scope, true}); err != nil {
		return err
	}
	roles, err := in.roles(ctx)
	wanted := role{Name: scope, Description: "Managed by Sluice", Access: []roleAccess{{in.Application, []string{scope}}}}
	switch existing, found := in.roleOf(roles, scope); {
	case err != nil || existing.givesOnly(in.Application, scope):
		return err
	case found:
		return put(ctx, in, "the role "+scope, endpoint{"/roles/{id}", existing.ID}, wanted)
	}
	return create(ctx, in, "the role "+scope, "/roles", wanted, func() (bool, error) {
		roles, err := in.roles(ctx)
		_, found := in.roleOf(roles, scope)
		return found, err
	})
}

// RemoveTenant removes a tenant's role and scope. App ID takes them from every client.
func (in *Instance) RemoveTenant(ctx context.Context, scope string) error {
	roles, err := in.roles(ctx)
	if existing, found := in.roleOf(roles, scope); found {
		err = remove(ctx, in, "the role "+scope, endpoint{"/roles/{id}", existing.ID})
	}
	if err == nil {
		_, err = in.scopeChanges.Do(ctx, scopeChange{scope, false})
	}
	return err
}

type scopeChange struct {
	scope   string
	present bool
}

// changeScopes reads, changes and writes until a read shows the result. App ID has no ETag to do better with.
func (in *Instance) changeScopes(ctx context.Context, changes []scopeChange) ([]struct{}, error) {
	return make([]struct{}, len(changes)), ibm.Await(ctx, "the tenants' scopes", func() (bool, error) {
		current, err := in.scopes(ctx)
		if err != nil {
			// Even a 404 is final here: it means that the base application is missing.
			return false, errors.New(err.Error())
		}
		wanted := append([]string{}, current...)
		for _, change := range changes {
			if !change.present {
				wanted = slices.DeleteFunc(wanted, func(scope string) bool { return scope == change.scope })
			} else if !slices.Contains(wanted, change.scope) {
				wanted = append(wanted, change.scope)
			}
		}
		if slices.Equal(wanted, current) {
			return true, nil
		}
		// A blind repeat would write a list that has grown old meanwhile.
		err = put(ibm.Once(ctx), in, "the scopes of ibm.app_id_application", in.scopesEndpoint(), scopeList{wanted})
		if ibm.MayHaveWorked(err) {
			err = nil
		}
		return false, err
	})
}
