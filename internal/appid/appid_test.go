package appid

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	cloud "sluice.local/terraform-provider-sluice/internal/testbed/ibm"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refuses(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %q", err, words)
	}
}

func start(t *testing.T) (*cloud.Cloud, *Instance) {
	c := cloud.Start(t, cloud.Unkind)
	console := cloud.NewConsole(t, c.AppIDEnv())
	in, err := New(console.Config, console.Session)
	must(t, err)
	in.pace.SetLimit(rate.Inf)
	return c, in
}

func catalog(t *testing.T, in *Instance) *Catalog {
	c, err := in.Catalog(t.Context())
	must(t, err)
	return c
}

func TestParallelTenantsLoseNoScopeAndGainNoSecondRole(t *testing.T) {
	c, in := start(t)
	c.Inject(cloud.Fault{Route: cloud.PutScopes}, cloud.Fault{Route: cloud.PutScopes, Status: http.StatusBadGateway}, cloud.Fault{Route: cloud.CreateRole})
	must(t, in.EnsureTenant(t.Context(), "tenant_old"))
	var group errgroup.Group
	group.Go(func() error { return in.RemoveTenant(t.Context(), "tenant_old") })
	for n := range 20 {
		group.Go(func() error { return in.EnsureTenant(t.Context(), fmt.Sprint("tenant_", n)) })
	}
	must(t, group.Wait())

	listed := catalog(t, in)
	for n := range 20 {
		if scope := fmt.Sprint("tenant_", n); listed.Presence(scope) != Whole {
			t.Errorf("%s is not whole", scope)
		}
	}
	if scopes, roles, _ := c.AppIDNames(); len(scopes) != 23 || len(roles) != 23 || listed.Presence("tenant_old") != Absent {
		t.Fatalf("scopes %q, roles %q", scopes, roles)
	}
}

func TestAWidenedRoleIsDriftAndIsGivenToNobody(t *testing.T) {
	c, in := start(t)
	must(t, in.EnsureTenant(t.Context(), "tenant_24"))
	must(t, in.EnsureTenant(t.Context(), "tenant_240"))
	scopes := []string{"hri_consumer", "tenant_24"}
	var client Client
	c.Inject(cloud.Fault{Route: cloud.RegisterClient})
	must(t, in.CreateClient(t.Context(), "reader", scopes, func(saved Client) { client = saved }))

	widened, _ := in.roleOf(catalog(t, in).knownRoles, "tenant_24")
	widened.Access[0].Scopes = []string{"tenant_24", "tenant_240"}
	must(t, put(t.Context(), in, "a role", endpoint{"/roles/{id}", widened.ID}, widened))
	listed := catalog(t, in)
	if _, held, err := listed.Client(t.Context(), client.ID); err != nil || !slices.Contains(held, "tenant_240") || listed.Presence("tenant_24") != Damaged {
		t.Fatal(held, err)
	}
	refuses(t, in.CreateClient(t.Context(), "second", scopes, nil), "and nothing else")

	must(t, in.EnsureTenant(t.Context(), "tenant_24"))
	_, _, applications := c.AppIDNames()
	if got := c.TokenScopes(client.ID, client.Secret); !slices.Equal(got, scopes) || len(applications) != 2 {
		t.Fatalf("scopes %q, applications %q", got, applications)
	}
	if exists, ok := errors.AsType[*ExistsError](in.CreateClient(t.Context(), "reader", scopes, nil)); !ok || exists.ClientID != client.ID {
		t.Fatal("a second application of one name was not refused")
	}
}

func TestAnIDStaysOnePartOfThePath(t *testing.T) {
	c, in := start(t)
	listed := catalog(t, in)
	for _, id := range []string{c.Application + "/scopes", c.Application + "?x", "../roles"} {
		if _, _, err := listed.Client(t.Context(), id); !errors.Is(err, ErrNotFound) {
			t.Errorf("%s: %v", id, err)
		}
	}
	_, _, err := listed.Client(t.Context(), c.Application)
	refuses(t, err, "cannot be managed as a client")
}

func TestLimits(t *testing.T) {
	_, in := start(t)
	must(t, in.EnsureTenant(t.Context(), "tenant_0"))
	listed := catalog(t, in)
	for range 2 {
		for n := range 47 {
			must(t, listed.PlanTenant(fmt.Sprint("tenant_", n)))
		}
		for n := range 199 {
			must(t, listed.PlanClient(fmt.Sprint(n)))
		}
	}
	refuses(t, listed.PlanTenant("tenant_47"), "allows 50 scopes")
	refuses(t, listed.PlanClient("one more"), "allows 200 applications")
	refuses(t, CheckClientName(strings.Repeat("a", 51)), "1 to 50 bytes")
	for _, tenant := range []string{"a-b", strings.Repeat("a", 43)} {
		_, err := TenantScope(tenant)
		refuses(t, err, "cannot have a scope")
	}
}

func TestInferGuessesNoRole(t *testing.T) {
	if role, tenants, err := Infer([]string{"hri_data_integrator", "tenant_a"}); err != nil || role != DataIntegrator || !slices.Equal(tenants, []string{"a"}) {
		t.Fatal(role, tenants, err)
	}
	for _, others := range [][]string{nil, {"hri_internal"}, {"hri_consumer", "hri_internal"}, {"hri_consumer", "hri_data_integrator"}} {
		_, _, err := Infer(append(others, "tenant_a"))
		refuses(t, err, "then import it")
	}
}

func TestANewClientIsSavedBeforeItIsRead(t *testing.T) {
	c, in := start(t)
	scopes := []string{"hri_consumer"}
	var client Client
	save := func(saved Client) { client = saved }
	c.Inject(cloud.Fault{Route: cloud.GetClient, Status: http.StatusForbidden})
	if refuses(t, in.CreateClient(t.Context(), "denied", scopes, save), "not permitted"); client.ID == "" {
		t.Fatal("the application was not saved")
	}
	c.Inject(cloud.Fault{Route: cloud.GetClient, Status: http.StatusNotFound})
	must(t, in.CreateClient(t.Context(), "late", scopes, save))
	if got := c.TokenScopes(client.ID, client.Secret); client.Name != "late" || !slices.Equal(got, scopes) || c.PendingFaults() > 0 {
		t.Fatalf("%s has %q", client.Name, got)
	}
}
