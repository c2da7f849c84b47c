//go:build acceptance

package access_test

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"sluice.local/terraform-provider-sluice/internal/ibm"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	cloud "sluice.local/terraform-provider-sluice/internal/testbed/ibm"
)

const (
	orders = `resource "sluice_topic" "orders" {
  name          = "@-orders"
  partitions    = 1
  force_destroy = true
}`
	passwordByHand = "a-password-set-by-hand"
)

var (
	readsOrders  = grant("topic", "name", "@-orders", "reader")
	writesOrders = grant("topic", "name", "@-orders", "writer")
)

func (g *target) grantByHand(who login) {
	if g.console != nil {
		g.console.Grant(who.Principal, cloud.Need{Role: "Manager", ResourceType: "topic"})
		return
	}
	everything := kadm.NewACLs().Allow(who.Principal).Deny(who.Principal).DenyHosts("192.0.2.1").Topics("*")
	_, err := g.admin.CreateACLs(g.t.Context(), everything.ResourcePatternType(kadm.ACLPatternLiteral).Operations(kadm.OpAll))
	g.check(err)
}

func (g *target) setSCRAM(who login, mechanism kadm.ScramMechanism) {
	_, err := g.admin.AlterUserSCRAMs(g.t.Context(), nil, []kadm.UpsertSCRAM{{User: who.Username, Mechanism: mechanism, Iterations: 4096, Password: passwordByHand}})
	g.check(err)
}

// addKeyByHand returns the login that the new key gives.
func (g *target) addKeyByHand(who login) login {
	if g.console != nil {
		who.Password = g.console.AddKey(who.Principal)
		return who
	}
	g.setSCRAM(who, kadm.ScramSha256)
	who.Password, who.Librdkafka = passwordByHand, strings.Replace(who.Librdkafka, kafka.ScramSHA512, kafka.ScramSHA256, 1)
	return who
}

func (g *target) waysToLoseAKey() []func(login) {
	if g.console != nil {
		return []func(login){
			func(who login) { g.console.DisableKey(who.KeyIDs[0]) },
			func(who login) { g.console.DeleteKey(who.KeyIDs[0]); g.console.AddKey(who.Principal) },
		}
	}
	return []func(login){
		func(who login) { g.setSCRAM(who, kadm.ScramSha512) },
		func(who login) {
			_, err := g.admin.AlterUserSCRAMs(g.t.Context(), []kadm.DeleteSCRAM{{User: who.Username, Mechanism: kadm.ScramSha512}}, nil)
			g.check(err)
		},
	}
}

func (g *target) deleteByHand(who login) {
	if g.console != nil {
		g.console.DeleteServiceID(who.Principal)
		return
	}
	_, err := g.admin.DeleteACLs(g.t.Context(), kadm.NewACLs().Allow(who.Principal).AllowHosts().AnyResource().ResourcePatternType(kadm.ACLPatternAny).Operations(kadm.OpAny))
	g.check(err)
	g.waysToLoseAKey()[1](who)
}

func TestLifeCycle(t *testing.T) {
	onEach(t, func(g *target) {
		write := produce("@-orders")
		var who login
		// rotates applies, and requires that only a new password works, with the policy's access.
		rotates := func(command, summary string) {
			g.t.Helper()
			old := who
			g.Succeeds(command, summary)
			who = g.logins()["c"]
			g.expect(who, write, true)
			g.expect(old, signIn(), false)
		}
		const apply, oneChange = "apply -auto-approve", "0 added, 1 changed, 0 destroyed"

		g.declare(orders, credential("c"), policy("c", grants(readsOrders)))
		g.Applies()
		who = g.logins()["c"]
		g.grantByHand(who)
		other := g.addKeyByHand(who)
		g.awaitDrift("it has other keys too")
		g.expect(other, write, true)
		g.Applies("0 added, 2 changed, 0 destroyed")
		g.PlansEmpty()
		g.expect(who, signIn(), true)
		g.expect(who, write, false)
		g.expect(other, signIn(), false)

		g.declare(orders, credential("c", `bootstrap_servers = ["gateway.example.com:9192"]`), policy("c", grants(readsOrders, writesOrders)))
		g.Applies("0 added, 2 changed, 0 destroyed")
		if g.expect(who, write, true); !strings.Contains(g.logins()["c"].Java, "bootstrap.servers=gateway.example.com:9192\n") {
			g.t.Error("the client settings have the old address")
		}
		g.declare(orders, credential("c", "password_version = 2"), policy("c", grants(readsOrders, writesOrders)))
		rotates(apply, oneChange)
		for _, lose := range g.waysToLoseAKey() {
			lose(who)
			g.awaitDrift("deleted, disabled or replaced")
			rotates(apply, oneChange)
		}
		rotates(apply+" -replace=sluice_service_credential.c", "2 added, 0 changed, 2 destroyed")
		g.deleteByHand(who)
		g.awaitDrift("2 to add")
		rotates(apply, "2 added, 0 changed, 0 destroyed")
		g.PlansEmpty()

		g.declare(orders, credential("c", "password_version = 2"))
		g.Applies("1 destroyed")
		g.expect(who, write, false)
		g.Succeeds("destroy -auto-approve")
		g.expect(who, signIn(), false)
	})
}

func TestImport(t *testing.T) {
	onEach(t, func(g *target) {
		declared := []string{credential("c"), policy("c", `data_integrator = ["@/a"]`, `data_consumer = ["@/b.c"]`, `gateway = { topics = ["@-x", "@-y"], produce_topics = ["@-y"] }`,
			grants(grant("group", "pattern", "@-g.*", "manager")))}
		g.declare(declared...)
		g.Applies()
		who := g.logins()["c"]

		g.Succeeds("state rm sluice_access_policy.c")
		g.Refuses("apply -auto-approve", "A credential has one policy", "import {")
		g.Succeeds("state rm sluice_service_credential.c")
		g.Refuses("apply -auto-approve", "already exists", g.expand(`id = "@-c"`))

		g.declare(importsCredential, "import {\nto = sluice_access_policy.c\nidentity = { id = \"@-c\" }\n}")
		g.Succeeds("plan -generate-config-out=generated.tf", "2 to import, 0 to add, 0 to change")
		g.Applies("2 imported, 0 added, 0 changed")
		g.check(g.WriteFile("generated.tf", ""))
		g.declare(declared...)
		g.Applies("0 added, 0 changed, 0 destroyed")
		g.expect(who, signIn(), true)
	})
}

const importsCredential = "import {\nto = sluice_service_credential.c\nid = \"@-c\"\n}"

func TestAServiceIDMadeByHand(t *testing.T) {
	t.Parallel()
	g := onStandIn(t, acctest.Terraform(t))
	byName := "resource \"sluice_access_policy\" \"c\" {\ncredential = \"@-c\"\n" + grants(readsOrders) + "\n}"
	g.declare(byName)
	g.Succeeds("plan -out=saved")
	principal := g.console.AddServiceID(g.expand("@-c"))
	who := g.addKeyByHand(login{Principal: principal})
	g.addKeyByHand(who)
	g.Refuses("apply saved", "which Sluice did not create")
	g.Refuses("plan", "which Sluice did not create")
	g.declare(strings.Replace(byName, "\n", "\nprincipal = \"iam-ServiceId-other\"\n", 1))
	g.Refuses("plan", "not iam-ServiceId-other")
	g.expect(who, consume("@-orders"), false)

	pinned := policy("c", grants(readsOrders), "principal = sluice_service_credential.c.principal")
	g.declare(importsCredential, credential("c", "password_version = 1"), pinned)
	g.Succeeds("plan -out=saved", "adopts several keys", "is only recorded")
	g.Succeeds("apply saved")
	g.expect(who, consume("@-orders"), true)

	g.declare(credential("c", "password_version = 2"), pinned)
	g.Applies("0 added, 1 changed")
	g.expect(who, signIn(), false)
}

func TestImportOfAKafkaUser(t *testing.T) {
	t.Parallel()
	g := onKafka(t, acctest.EmbeddedKafka(t))
	who := login{Username: g.expand("@-c")}
	g.setSCRAM(who, kadm.ScramSha256)
	g.declare(importsCredential, credential("c", `password_wo = "another-long-password"`, "password_wo_version = 1"))
	g.Refuses("plan", "only a SCRAM-SHA-256 password")
	g.setSCRAM(who, kadm.ScramSha512)
	g.Applies("1 imported")
	who = g.logins()["c"]
	who.Password = passwordByHand
	g.expect(who, signIn(), true)
}

func TestAFailedConnectionLeavesASavedPlanConsistent(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		start func(*testing.T) *target
		wrong string
	}{
		"kafka": {func(t *testing.T) *target { return onKafka(t, acctest.EmbeddedKafka(t)) }, "SLUICE_KAFKA_SASL_PASSWORD=wrong"},
		"ibm":   {func(t *testing.T) *target { return onStandIn(t, acctest.Terraform(t)) }, "SLUICE_IBM_API_KEY=wrong"},
	} {
		t.Run(name, func(t *testing.T) {
			g := test.start(t)
			g.declare(tenants(3), credential("a"), credential("b"),
				"resource \"sluice_access_policy\" \"p\" {\ncount = 2\ncredential = \"@-${count.index}\"\n"+grants(readsOrders)+"\n}")
			g.Succeeds("plan -out=saved")
			g.Env = append(g.Env, test.wrong)
			if output := g.Refuses("apply saved", "Cannot plan"); strings.Contains(output, "inconsistent") {
				t.Error(output)
			}
		})
	}
}

func TestRefusedAtPlan(t *testing.T) {
	cluster := acctest.Kafka(t)
	g := onKafka(t, cluster)
	g.declare(
		credential("a"), policy("a", grants(grant("topic", "pattern", "ingest.*.in", "reader"))),
		credential("b"), policy("b", grants(grant("group", "pattern", "*", "reader"))),
		credential("c", `password_wo = "short"`, "password_wo_version = 1"),
		credential("d"), policy("d", grants(readsOrders)), strings.Replace(policy("d", grants(writesOrders)), `"d"`, `"second"`, 1),
		fmt.Sprintf(`resource "sluice_service_credential" "own" { name = %q }`, cluster.Admin.Username),
		`resource "sluice_service_credential" "app" { name = "app:x" }`,
		"resource \"sluice_oauth_client\" \"c\" {\nname = \"c\"\nrole = \"data_consumer\"\ntenants = [\"t\"]\n}")
	g.Refuses("plan", "cannot express the pattern", "covers the reserved names", "16 or more", "has two sluice_access_policy",
		"that the provider signs in with", "not a credential's name", "no App ID is configured")

	g = onStandIn(t, acctest.OpenTofu(t))
	g.declare(
		credential("a"), policy("a", grants(writesOrders)), credential("c", `password_wo = "long-enough-for-kafka"`, "password_wo_version = 1"),
		credential("g"), policy("g", `gateway = { produce_topics = ["@-orders"] }`),
		fmt.Sprintf(`resource "sluice_service_credential" "own" { name = %q }`, cloud.OperatorName))
	g.Refuses("plan", "grant reader on it too", "gateway.produce_topics: IAM cannot", "add it to gateway.topics", "32 or more", "that the provider signs in with")
}

func TestItsOwnAccountIsKnownByCertificateAndByToken(t *testing.T) {
	cluster := acctest.Kafka(t)
	tokens := acctest.NewTokenEndpoint(t, cluster.Admin.Username, "secret", time.Hour)
	for _, settings := range []string{
		fmt.Sprintf("bootstrap_servers = %q, tls_cert = %q, tls_key = %q", cluster.TLS.Mutual[0], cluster.TLS.Admin.CertificatePEM, cluster.TLS.Admin.KeyPEM),
		fmt.Sprintf(`bootstrap_servers = %q, sasl_mechanism = "OAUTHBEARER", oauth_token_url = %q, oauth_ibm_api_key = "secret"`, cluster.TLS.OAuth[0], tokens.URL),
	} {
		project := acctest.NewProject(t, acctest.Terraform(t))
		project.Configure(
			fmt.Sprintf("provider \"sluice\" {\nkafka = { tls_ca = %q, %s }\n}", cluster.TLS.Authority.CertificatePEM, settings),
			fmt.Sprintf(`resource "sluice_service_credential" "own" { name = %q }`, cluster.Admin.Username))
		project.Refuses("plan", "that the provider signs in with")
	}
}

func TestSecretsStayOutOfSight(t *testing.T) {
	onEach(t, func(g *target) {
		const first, second = "canary-one-0123456789-0123456789-@", "canary-two-0123456789-0123456789-@"
		g.Env = append(g.Env, "TF_LOG=trace")
		var shown, stored string
		for version, given := range []string{first, second} {
			g.Env = append(g.Env, "TF_VAR_password="+g.expand(given))
			g.declare("variable \"password\" {\nephemeral = true\n}", credential("generated"),
				credential("given", "password_wo = var.password", fmt.Sprint("password_wo_version = ", version)))
			if g.standIn != nil && version > 0 {
				g.standIn.Inject(cloud.Fault{Route: cloud.CreateKey, Status: http.StatusBadRequest})
				shown += g.Refuses("apply -auto-approve", "creating the API key")
			}
			shown += g.Succeeds("plan -out=saved") + g.Succeeds("show saved") + g.Succeeds("apply saved", "[TRACE]")
			state, err := g.ReadFile("terraform.tfstate")
			g.check(err)
			stored += state + g.unzip("saved")
		}

		who := g.logins()["given"]
		for given, works := range map[string]bool{first: false, second: true} {
			who.Password = g.expand(given)
			g.expect(who, signIn(), works)
		}
		neverStored := []string{"canary-", testbed.Values(kafka.Settings, g.env).Text("sasl_password"), testbed.Values(ibm.Settings, g.env).Text("api_key")}
		for i, secret := range append(neverStored, g.logins()["generated"].Password) {
			if secret != "" && (strings.Contains(shown, secret) || slices.Contains(neverStored, secret) && strings.Contains(stored, secret)) {
				g.t.Errorf("secret %d was shown or stored", i)
			}
		}
	})
}

func (g *target) unzip(name string) (content string) {
	archive, err := zip.OpenReader(filepath.Join(g.Dir, name))
	g.check(err)
	defer archive.Close()
	for _, file := range archive.File {
		part, err := fs.ReadFile(archive, file.Name)
		g.check(err)
		content += string(part)
	}
	return content
}
