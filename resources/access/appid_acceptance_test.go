//go:build acceptance

package access_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/appid"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	cloud "sluice.local/terraform-provider-sluice/internal/testbed/ibm"
)

func tenants(count int) string {
	return fmt.Sprintf("resource \"sluice_tenant\" \"t\" {\ncount = %d\nname = \"@_${count.index}\"\n}", count)
}

func oauthClient(name, role, tenants string) string {
	return fmt.Sprintf(`resource "sluice_oauth_client" "c" {
  name    = %q
  role    = %q
  tenants = %s
}
output "c" {
  sensitive = true
  value     = sluice_oauth_client.c
}`, name, role, tenants)
}

type oauthLogin struct {
	ID     string `json:"client_id"`
	Secret string `json:"client_secret"`
}

func (g *target) oauthLogin() oauthLogin {
	outputs, err := testbed.Outputs[map[string]oauthLogin](g.t.Context(), g.Workspace)
	g.check(err)
	return outputs["c"]
}

func (g *target) appID() *appid.Catalog {
	instance, err := appid.New(g.console.Config, g.console.Session)
	g.check(err)
	catalog, err := instance.Catalog(g.t.Context())
	g.check(err)
	return catalog
}

func (g *target) hasScopes(who oauthLogin, want ...string) {
	g.t.Helper()
	_, got, err := g.appID().Client(g.t.Context(), who.ID)
	if g.standIn != nil {
		got = g.standIn.TokenScopes(who.ID, who.Secret)
	}
	if err != nil || fmt.Sprint(got) != g.expand(fmt.Sprint(want)) {
		g.t.Fatalf("the client has %q (%v), want %q", got, err, want)
	}
}

func (g *target) tenantsAre(count int, want appid.Presence) {
	g.t.Helper()
	catalog := g.appID()
	for n := range count {
		if got := catalog.Presence(fmt.Sprintf("tenant_%s_%d", g.name, n)); got != want {
			g.t.Errorf("tenant %d: presence %d, want %d", n, got, want)
		}
	}
}

func TestTenantsAndTheirClients(t *testing.T) {
	g := onIBM(t)
	g.declare(tenants(20), oauthClient("@ one", "data_integrator", "[sluice_tenant.t[1].name]"))
	g.Applies("21 added")
	g.tenantsAre(20, appid.Whole)
	who := g.oauthLogin()
	g.hasScopes(who, "hri_data_integrator", "tenant_@_1")

	changed := oauthClient("@ two", "data_consumer", "[sluice_tenant.t[2].name, sluice_tenant.t[3].name]")
	want := []string{"hri_consumer", "tenant_@_2", "tenant_@_3"}
	g.declare(tenants(20), changed)
	g.Applies("0 added, 1 changed, 0 destroyed")
	g.hasScopes(who, want...)

	g.check(g.appID().UpdateClient(t.Context(), appid.Client{ID: who.ID, Name: g.expand("@ two")}, []string{"hri_internal"}))
	g.check(g.appID().RemoveTenant(t.Context(), g.expand("tenant_@_2")))
	g.Applies("its role is missing or changed", "0 added, 2 changed, 0 destroyed")
	g.hasScopes(who, want...)

	g.Succeeds("state rm sluice_oauth_client.c")
	g.Refuses("apply -auto-approve", fmt.Sprintf("id = %q", who.ID))
	g.Succeeds("state rm sluice_tenant.t[19]")
	g.Refuses("apply -auto-approve", g.expand("scope tenant_@_19 already exists"))
	g.declare(tenants(20), fmt.Sprintf("import {\nto = sluice_oauth_client.c\nid = %q\n}", who.ID), "import {\nto = sluice_tenant.t[19]\nid = \"@_19\"\n}")
	g.Succeeds("plan -generate-config-out=generated.tf", "2 to import, 0 to add, 0 to change")
	g.Applies("2 imported")
	g.check(g.WriteFile("generated.tf", ""))
	g.declare(tenants(20), changed)

	g.check(g.appID().DeleteClient(t.Context(), appid.Client{ID: who.ID}))
	g.Applies("1 added, 0 changed")
	g.hasScopes(g.oauthLogin(), want...)
	g.Succeeds("destroy -auto-approve", "21 destroyed")
	g.tenantsAre(20, appid.Absent)
}

func TestReplacingATenantWarnsOfItsClients(t *testing.T) {
	t.Parallel()
	g := onStandIn(t, acctest.Terraform(t))
	g.declare(tenants(1), oauthClient("@", "data_consumer", "[sluice_tenant.t[0].name]"))
	g.Applies()
	g.Succeeds("apply -auto-approve -replace=sluice_tenant.t[0]", "An OAuth client loses a tenant")
	g.Applies("0 added, 1 changed")
	g.hasScopes(g.oauthLogin(), "hri_consumer", "tenant_@_0")
}

func TestAppIDJoinsLaterAndItsLimitsFailAtPlan(t *testing.T) {
	g := onStandIn(t, acctest.OpenTofu(t))
	withAppID := slices.Clone(g.Env)
	g.Env = append(g.Env, "SLUICE_IBM_APP_ID_URL=", "SLUICE_IBM_APP_ID_APPLICATION=")
	g.declare(tenants(1))
	g.Applies()
	g.tenantsAre(1, appid.Absent)
	g.Env = withAppID
	g.standIn.Inject(cloud.Fault{Route: cloud.CreateRole, Status: http.StatusBadRequest})
	g.Refuses("apply -auto-approve", "creating the role")
	g.Applies("0 added, 1 changed")
	g.tenantsAre(1, appid.Whole)

	g.declare(tenants(47))
	g.Succeeds("plan", "46 to add")
	g.declare(tenants(48), `resource "sluice_tenant" "dashed" { name = "a-b" }`, oauthClient("@@@@@@", "data_consumer", `["t"]`))
	g.Refuses("plan", "App ID allows 50 scopes", "cannot have a scope", "1 to 50 bytes")
}
