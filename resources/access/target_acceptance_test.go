//go:build acceptance

package access_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/poll"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	cloud "sluice.local/terraform-provider-sluice/internal/testbed/ibm"
)

func TestMain(m *testing.M) { acctest.Main(m) }

// target is a project on one back end.
type target struct {
	*acctest.Project
	t   *testing.T
	env []string
	// name begins the names of all that the test makes.
	name string

	// On Kafka.
	admin *kadm.Client
	// On IBM Cloud. standIn is nil for a real account.
	console *cloud.Console
	standIn *cloud.Cloud
}

func newTarget(t *testing.T, cli string, env []string) *target {
	return &target{Project: acctest.NewProject(t, cli, env...), t: t, env: env, name: strings.ReplaceAll(acctest.Name("t"), "-", "")}
}

func onKafka(t *testing.T, cluster *testbed.Kafka) *target {
	g := newTarget(t, acctest.Terraform(t), cluster.Env())
	g.admin = acctest.Admin(t, cluster)
	return g
}

func onStandIn(t *testing.T, cli string) *target {
	standIn := cloud.Start(t, cloud.Unkind)
	g := newTarget(t, cli, slices.Concat(acctest.EmbeddedKafka(t).Env(), standIn.IAMEnv(), standIn.AppIDEnv()))
	g.standIn, g.console = standIn, cloud.NewConsole(t, g.env)
	return g
}

// onIBM uses a real account if REAL_SLUICE_* variables describe one; see docs/ibm-cloud.md.
func onIBM(t *testing.T) *target {
	var env []string
	for _, entry := range os.Environ() {
		if strings.HasPrefix(entry, "REAL_SLUICE_") {
			env = append(env, strings.TrimPrefix(entry, "REAL_"))
		}
	}
	if len(env) == 0 {
		return onStandIn(t, acctest.Terraform(t))
	}
	g := newTarget(t, acctest.Terraform(t), env)
	g.console = cloud.NewConsole(t, env)
	t.Cleanup(func() {
		if result, err := g.Run(context.Background(), "destroy", "-auto-approve"); err != nil || result.ExitCode != 0 {
			t.Errorf("the account still has objects that begin %s: %v\n%s", g.name, err, result.Output)
		}
	})
	return g
}

func onEach(t *testing.T, test func(*target)) {
	t.Run("kafka", func(t *testing.T) { test(onKafka(t, acctest.Kafka(t))) })
	t.Run("ibm", func(t *testing.T) { test(onIBM(t)) })
}

func (g *target) check(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

// expand puts the test's name where text has "@".
func (g *target) expand(text string) string { return strings.ReplaceAll(text, "@", g.name) }

func (g *target) declare(blocks ...string) { g.Configure(g.expand(strings.Join(blocks, "\n"))) }

// credential declares the credential @-<label>, and an output of the same label.
func credential(label string, settings ...string) string {
	return fmt.Sprintf(`resource "sluice_service_credential" %[1]q {
  name = "@-%[1]s"
  %[2]s
}
output %[1]q {
  sensitive = true
  value     = sluice_service_credential.%[1]s
}`, label, strings.Join(settings, "\n"))
}

func policy(label string, settings ...string) string {
	return fmt.Sprintf("resource \"sluice_access_policy\" %[1]q {\ncredential = sluice_service_credential.%[1]s.id\n%[2]s\n}", label, strings.Join(settings, "\n"))
}

func grant(resource, key, text, role string) string {
	return fmt.Sprintf("{ resource_type = %q, %s = %q, role = %q },", resource, key, text, role)
}

func grants(each ...string) string { return "grants = [" + strings.Join(each, " ") + "]" }

type login struct {
	Username, Password, Principal string
	KeyIDs                        []string `json:"key_ids"`
	Java                          string   `json:"java_properties"`
	Librdkafka                    string   `json:"librdkafka_properties"`
}

func (g *target) logins() map[string]login {
	g.t.Helper()
	logins, err := testbed.Outputs[map[string]login](g.t.Context(), g.Workspace)
	g.check(err)
	return logins
}

func (g *target) connection() kafka.Config {
	config, err := kafka.ParseConfig(testbed.Values(kafka.Settings, g.env))
	g.check(err)
	return config
}

// expect asks once, except of a real IBM account, whose brokers can take minutes to learn of a change.
func (g *target) expect(who login, what action, want bool) {
	g.t.Helper()
	ctx, cancel := context.WithTimeout(g.t.Context(), 10*time.Minute)
	defer cancel()
	got := !want
	err := poll.Until(ctx, func() (_ bool, err error) {
		got, err = g.allows(who, what)
		return got == want || g.console == nil || g.standIn != nil, err
	})
	if err != nil || got != want {
		g.t.Errorf("%s, %+v: allowed is %v (%v), want %v", who.Principal, what, got, err, want)
	}
}

// awaitDrift plans until a change by hand shows, since reads lag on both back ends.
func (g *target) awaitDrift(words string) {
	g.t.Helper()
	ctx, cancel := context.WithTimeoutCause(g.t.Context(), time.Minute, fmt.Errorf("no plan showed %q", words))
	defer cancel()
	g.check(poll.Until(ctx, func() (bool, error) { return strings.Contains(g.Succeeds("plan"), g.expand(words)), nil }))
}
