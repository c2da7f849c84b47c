//go:build acceptance

package access_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

const streams = `
resource "sluice_stream" "s" {
  for_each = {
    a      = { tenant = "@24", qualifier = null }
    claims = { tenant = "@24", qualifier = "claims" }
    other  = { tenant = "@240", qualifier = null }
  }
  tenant          = each.value.tenant
  data_integrator = "a"
  qualifier       = each.value.qualifier
  validation      = each.key == "a"
  partitions      = 1
  retention_ms    = 86400000
  force_destroy   = true
}`

func TestWhoMayDoWhat(t *testing.T) {
	const (
		in, notification, out, invalid = "ingest.@24.a.in", "ingest.@24.a.notification", "ingest.@24.a.out", "ingest.@24.a.invalid"
		claims, otherTenant            = "ingest.@24.a.claims.in", "ingest.@240.a.in"
	)
	table := []struct {
		who     string
		what    action
		allowed bool
	}{
		{"clinic-1", produce(in), true},
		{"clinic-1", transact(in, "@-clinic-1.tx"), true},
		{"clinic-1", consumeIn(in, "@-clinic-1.g"), true},
		{"clinic-1", consume(notification), true},
		{"clinic-1", produce(notification), false},
		{"clinic-1", configure(in), false},
		{"clinic-1", consume(out), false},
		{"clinic-1", consume(invalid), false},
		{"clinic-1", transact(in, "@-clinic-10.tx"), false},
		{"clinic-1", consumeIn(in, "@-clinic-10.g"), false},
		{"clinic-1", produce(claims), false},
		{"clinic-1", consume(claims), false},
		{"clinic-1", produce(otherTenant), false},
		{"clinic-1", consume(otherTenant), false},
		{"clinic-10", transact(claims, "@-clinic-10.tx"), true},
		{"clinic-10", consumeIn(claims, "@-clinic-1.g"), false},
		{"clinic-10", produce(in), false},
		{"reader", consumeIn(in, "@-reader.g"), true},
		{"reader", consume(notification), true},
		{"reader", produce(in), false},
		{"reader", transact(in, "@-reader.tx"), false},
		{"reader", consume(claims), false},
		{"tool", consume(claims), true},
		{"tool", consumeIn(out, "@-audit"), true},
		{"tool", consumeIn(out, "@-audit2"), false},
		{"tool", consume(otherTenant), false},
		{"tool", produce(out), false},
		{"tool", produce(invalid), true},
		{"tool", configure(invalid), true},
		{"gateway", consumeIn(in, "_sluice.@.g"), true},
		{"gateway", consumeIn(in, "@-gateway.g"), false},
		{"gateway", produce(in), false},
		{"gateway", consume(claims), false},
		{"gateway", transact(invalid, "_sluice.app_@.tx"), true},
		{"gateway", transact(invalid, "_sluice.bundle"), false},
		{"idle", signIn(), true},
		{"idle", consume(in), false},
		{"idle", produce(in), false},
	}
	onEach(t, func(g *target) {
		g.declare(streams, credential("idle"),
			credential("clinic-1"), policy("clinic-1", `data_integrator = [sluice_stream.s["a"].id]`),
			credential("clinic-10"), policy("clinic-10", `data_integrator = [sluice_stream.s["claims"].id]`),
			credential("reader"), policy("reader", `data_consumer = [sluice_stream.s["a"].id]`),
			credential("gateway"), policy("gateway", `gateway = { topics = [for suffix in ["in", "invalid"] : sluice_stream.s["a"].topics[suffix]], produce_topics = [sluice_stream.s["a"].topics["invalid"]] }`),
			credential("tool"), policy("tool", grants(
				grant("topic", "pattern", "ingest.@24.*", "reader"), grant("topic", "name", invalid, "manager"), grant("group", "name", "@-audit", "reader"))))
		if plan := g.Succeeds("plan", g.expand(`on topic \"`+claims)); strings.Contains(plan, "permissions = (known after apply)") {
			g.t.Fatalf("the first plan does not show every grant:\n%s", plan)
		}
		g.Applies()
		g.PlansEmpty()
		for _, topic := range []string{in, notification, out, invalid, claims, otherTenant} {
			g.seed(topic)
		}
		logins := g.logins()
		for _, row := range table {
			g.expect(logins[row.who], row.what, row.allowed)
		}
	})
}

func TestACredentialWorksAtOnceOnEveryBroker(t *testing.T) {
	cluster := acctest.ThreeBrokerKafka(t)
	g := onKafka(t, cluster)
	// Each broker leads one partition.
	topic := g.expand("@-orders")
	_, err := g.admin.CreateTopic(t.Context(), 3, 1, nil, topic)
	g.check(err)
	for version := range 3 {
		// The password is known beforehand, so that not even a look at the outputs comes between.
		account := testbed.Account{Username: g.expand("@-c"), Password: fmt.Sprint("a-password-of-version-", version)}
		g.declare(
			credential("c", fmt.Sprintf("password_wo = %q\npassword_wo_version = %d", account.Password, version)),
			policy("c", grants(grant("topic", "name", topic, "writer"))))
		g.Applies()
		for broker, address := range cluster.Bootstrap {
			client := acctest.Client(t, address, account, kgo.RecordPartitioner(kgo.ManualPartitioner()))
			g.check(client.Ping(t.Context()))
			g.check(client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Partition: int32(broker)}).FirstErr())
		}
	}
}

func TestClientSettingsWorkAsTheyAre(t *testing.T) {
	cluster := acctest.Kafka(t)
	g := onKafka(t, cluster)
	g.declare(streams, credential("c"), policy("c", `data_consumer = [sluice_stream.s["a"].id]`))
	g.Applies()
	settings := g.logins()["c"]
	g.check(g.WriteFile("java.properties", settings.Java))
	g.check(g.WriteFile("kcat.conf", settings.Librdkafka))

	kcat, err := testbed.RecentKcat(t.Context(), cluster.Bootstrap[0], testbed.Account{})
	g.check(err)
	java, err := cluster.Tool(t.Context(), testbed.TopicCommand, cluster.Bootstrap[0], testbed.Account{}, "--list")
	g.check(err)
	java.Args[slices.Index(java.Args, "--command-config")+1] = filepath.Join(g.Dir, "java.properties")
	for _, command := range []*exec.Cmd{java, exec.CommandContext(t.Context(), kcat.Path, "-F", filepath.Join(g.Dir, "kcat.conf"), "-L")} {
		if listing, err := command.CombinedOutput(); err != nil || !strings.Contains(string(listing), g.expand("@24.a.in")) || strings.Contains(string(listing), "claims") {
			t.Errorf("%s: %v\n%s", command.Path, err, listing)
		}
	}
}
