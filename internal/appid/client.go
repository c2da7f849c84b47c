package appid

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/ibm"
	"sluice.local/terraform-provider-sluice/internal/problem"
)

const maxClientName = 50

// The roles that a client can have.
const (
	DataIntegrator = "data_integrator"
	DataConsumer   = "data_consumer"
)

var roleScopes = map[string]string{DataIntegrator: "hri_data_integrator", DataConsumer: "hri_consumer"}

// ErrNotFound is a client that App ID says it does not have.
var ErrNotFound = errors.New("there is no such application")

// ExistsError is a registration that found an application of its name.
type ExistsError struct{ ClientID string }

func (e *ExistsError) Error() string { return "the application " + e.ClientID + " has that name" }

// Client is an application that signs in with the client credentials grant.
type Client struct {
	ID             string `json:"clientId"`
	Secret         string `json:"secret"`
	Name           string `json:"name"`
	OAuthServerURL string `json:"oAuthServerUrl"`
}

// TokenURL is where the client gets its tokens.
func (c Client) TokenURL() string { return c.OAuthServerURL + "/token" }

// Scopes returns the sorted scopes of a client with that role for those tenants.
func Scopes(role string, tenants []string) ([]string, error) {
	roleScope, known := roleScopes[role]
	if !known {
		return nil, problem.At("role", "%q is not a client's role; use %s or %s", role, DataIntegrator, DataConsumer)
	}
	scopes := []string{roleScope}
	for _, tenant := range tenants {
		scope, err := TenantScope(tenant)
		if err != nil {
			return nil, problem.Under("tenants", err)
		}
		scopes = append(scopes, scope)
	}
	slices.Sort(scopes)
	return scopes, nil
}

// Infer is the inverse of Scopes. It refuses what Scopes cannot return: a guessed role would be granted.
func Infer(scopes []string) (role string, tenants []string, err error) {
	var others []string
	for _, scope := range scopes {
		if tenant, isTenant := strings.CutPrefix(scope, tenantScopePrefix); isTenant {
			tenants = append(tenants, tenant)
		} else {
			others = append(others, scope)
		}
	}
	for role, scope := range roleScopes {
		if slices.Equal(others, []string{scope}) {
			return role, tenants, nil
		}
	}
	return "", nil, fmt.Errorf("the application has the scopes %q, and a client has either %s or %s, and otherwise only tenants' scopes. Set its roles so in App ID, then import it",
		scopes, roleScopes[DataIntegrator], roleScopes[DataConsumer])
}

// CheckClientName refuses a name that App ID would.
func CheckClientName(name string) error {
	if name == "" || len(name) > maxClientName || strings.TrimSpace(name) != name {
		return fmt.Errorf("%q is not an application's name in App ID: use 1 to %d bytes, without spaces at either end", name, maxClientName)
	}
	return nil
}

func named(clients []Client, name string) (Client, bool) {
	if at := slices.IndexFunc(clients, func(c Client) bool { return c.Name == name }); at >= 0 {
		return clients[at], true
	}
	return Client{}, false
}

// PlanClient refuses a new client for which there is no room.
func (c *Catalog) PlanClient(name string) error {
	if _, exists := named(c.knownClients, name); exists {
		return nil
	}
	return c.reserve(&c.plannedClients, name, len(c.knownClients), maxApplications, "applications")
}

// Client returns a client with all the scopes that its roles give, or ErrNotFound.
func (c *Catalog) Client(ctx context.Context, id string) (Client, []string, error) {
	if id == c.Application {
		return Client{}, nil, errors.New("this is ibm.app_id_application itself, which holds the scopes and cannot be managed as a client")
	}
	client, err := get[Client](ctx, c.Instance, "the application "+id, endpoint{"/applications/{id}", id})
	if ibm.IsNotFound(err) {
		err = ErrNotFound
	}
	if err != nil {
		return Client{}, nil, err
	}
	held, err := get[struct{ Roles []role }](ctx, c.Instance, "the roles of "+client.Name, endpoint{"/applications/{id}/roles", id})
	var scopes []string
	for _, r := range held.Roles {
		if at := slices.IndexFunc(c.knownRoles, func(known role) bool { return known.ID == r.ID }); at >= 0 {
			scopes = append(scopes, c.knownRoles[at].scopes(c.Application)...)
		} else {
			scopes = append(scopes, "those of the role "+r.Name)
		}
	}
	slices.Sort(scopes)
	return client, slices.Compact(scopes), err
}

// CreateClient registers a client with the scopes. It calls saved once the client exists, and again with its secret.
func (in *Instance) CreateClient(ctx context.Context, name string, scopes []string, saved func(Client)) error {
	roleIDs, err := in.roleIDs(ctx, scopes)
	if err != nil {
		return err
	}
	client, err := in.register(ctx, name)
	if err != nil {
		return err
	}
	saved(client)
	// A listing need not have the secret.
	err = ibm.Await(ctx, "the application "+name, func() (bool, error) {
		whole, err := get[Client](ctx, in, "the application "+name, endpoint{"/applications/{id}", client.ID})
		if err == nil {
			saved(whole)
		}
		return true, err
	})
	if err != nil {
		return err
	}
	return in.assign(ctx, client, roleIDs)
}

// register takes turns, since only the name tells which application a lost reply was about.
func (in *Instance) register(ctx context.Context, name string) (client Client, err error) {
	in.registering.Lock()
	defer in.registering.Unlock()
	exists := func() (found bool, err error) {
		clients, err := in.applications(ctx)
		client, found = named(clients, name)
		return found, err
	}
	switch found, err := exists(); {
	case err != nil:
		return Client{}, err
	case found:
		return Client{}, &ExistsError{client.ID}
	}
	err = create(ctx, in, "the application "+name, "/applications", map[string]string{"name": name, "type": "regularwebapp"}, exists)
	return client, err
}

// UpdateClient sets a client's name and scopes. Its id and secret stay.
func (in *Instance) UpdateClient(ctx context.Context, client Client, scopes []string) error {
	roleIDs, err := in.roleIDs(ctx, scopes)
	if err != nil {
		return err
	}
	if err := in.assign(ctx, client, roleIDs); err != nil {
		return err
	}
	return put(ctx, in, "the name of "+client.Name, endpoint{"/applications/{id}", client.ID}, map[string]string{"name": client.Name})
}

// DeleteClient removes a client.
func (in *Instance) DeleteClient(ctx context.Context, client Client) error {
	return remove(ctx, in, "the application "+client.Name, endpoint{"/applications/{id}", client.ID})
}

// roleIDs takes only roles that give one scope each, so that a client gets no other.
func (in *Instance) roleIDs(ctx context.Context, scopes []string) (ids []string, err error) {
	roles, err := in.roles(ctx)
	if err != nil {
		return nil, err
	}
	for _, scope := range scopes {
		r, _ := in.roleOf(roles, scope)
		if !r.givesOnly(in.Application, scope) {
			return nil, fmt.Errorf("no role in App ID gives the scope %s and nothing else. A sluice_tenant makes its own; the hri_* roles have to exist beforehand", scope)
		}
		ids = append(ids, r.ID)
	}
	return ids, nil
}

func (in *Instance) assign(ctx context.Context, client Client, roleIDs []string) error {
	return put(ctx, in, "the roles of "+client.Name, endpoint{"/applications/{id}/roles", client.ID}, map[string]map[string][]string{"roles": {"ids": roleIDs}})
}
