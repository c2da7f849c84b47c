//go:build acceptance

package provider_test

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func TestMain(m *testing.M) { acctest.Main(m) }

const canary = "canary-secret"

// project declares topics and tenants, which share a name, and keeps its own bundle in Kafka.
type project struct {
	*acctest.Project
	t     *testing.T
	name  string
	count int
}

func newProject(t *testing.T, cli string, count int, env ...string) *project {
	name := acctest.Name("p")
	env = append(env, "SLUICE_BUNDLE_TOPIC=_sluice."+name)
	return &project{Project: acctest.NewProject(t, cli, env...), t: t, name: name, count: count}
}

// connect configures the provider's kafka attribute, beside any further blocks.
func (p *project) connect(kafka string, blocks ...string) {
	p.Configure(append(blocks, fmt.Sprintf(`
		provider "sluice" {
			kafka = %[1]s
		}
		resource "sluice_topic" "t" {
			count      = %[2]d
			name       = "%[3]s-${count.index}"
			partitions = 3
		}
		resource "sluice_tenant" "t" {
			count = %[2]d
			name  = "%[3]s-${count.index}"
		}`, kafka, p.count, p.name))...)
}

func (p *project) wantTopics(cluster *testbed.Kafka) {
	p.t.Helper()
	listed, err := acctest.Admin(p.t, cluster).ListTopics(kadm.WithAuthorizedOps(p.t.Context()))
	ours := slices.DeleteFunc(listed.Names(), func(name string) bool { return !strings.HasPrefix(name, p.name) })
	if err != nil || len(ours) != p.count {
		p.t.Fatalf("the broker has %v (%v), want %d topics", ours, err, p.count)
	}
}

// traced makes the CLI log everything, and fails the test if a secret is in the log at its end.
func (p *project) traced(secrets ...string) {
	p.Env = append(p.Env, "TF_LOG=trace", "TF_LOG_PATH=trace.log")
	p.t.Cleanup(func() {
		trace, err := p.ReadFile("trace.log")
		state, stateErr := p.ReadFile("terraform.tfstate")
		if err != nil || stateErr != nil || !strings.Contains(trace, "ConfigureProvider") {
			p.t.Errorf("there is no trace of the provider (%v), or no state (%v)", err, stateErr)
		}
		for _, secret := range secrets {
			if strings.Contains(trace+state, secret) {
				p.t.Errorf("the trace or the state holds %q", secret)
			}
		}
	})
}

// decoy is an address that counts its callers and hangs up on them.
func decoy(t *testing.T) (net.Listener, *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	calls := new(atomic.Int32)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			calls.Add(1)
			_ = conn.Close()
		}
	}()
	return listener, calls
}

func TestSecureConnectionsLeakNoSecret(t *testing.T) {
	t.Parallel()
	k := acctest.Kafka(t)
	endpoint := acctest.NewTokenEndpoint(t, k.Admin.Username, canary, time.Hour)
	tokenHeader, _, _ := strings.Cut(testbed.UnsignedToken("", time.Now()), ".")
	keyLine := strings.Split(k.TLS.Admin.KeyPEM, "\n")[2]

	for name, settings := range map[string]string{
		"SCRAM":      fmt.Sprintf(`bootstrap_servers = %q, sasl_mechanism = "SCRAM-SHA-256", sasl_username = %q, sasl_password = %q`, k.TLS.SASL, k.Admin.Username, k.Admin.Password),
		"mutual TLS": fmt.Sprintf(`bootstrap_servers = %q, tls_cert = %q, tls_key = %q`, k.TLS.Mutual, k.TLS.Admin.CertificatePEM, k.TLS.Admin.KeyPEM),
		"OAuth with a stand-in": fmt.Sprintf(`bootstrap_servers = %q, sasl_mechanism = "OAUTHBEARER", oauth_token_url = %q, oauth_client_id = %q, oauth_client_secret = %q,
			oauth_scopes = ["a", "b"], oauth_extensions = ["pool=p"]`, k.TLS.OAuth, endpoint.URL, k.Admin.Username, canary),
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, acctest.Terraform(t), 1)
			p.traced(canary, k.Admin.Password, keyLine, tokenHeader)
			p.connect(fmt.Sprintf("{ tls_ca = %q, %s }", k.TLS.Authority.CertificatePEM, settings))
			p.Applies("2 added")
			p.wantTopics(k)
		})
	}
}

func TestBootstrapServersInEveryForm(t *testing.T) {
	t.Parallel()
	k := acctest.Kafka(t)
	dead, _ := decoy(t)
	servers := []string{dead.Addr().String(), k.Bootstrap[0]}
	p := newProject(t, acctest.Terraform(t), 1, k.Env()...)
	form := func(value string) { p.connect("{ bootstrap_servers = " + value + " }") }

	form("tolist(null)") // as an unset variable gives it
	p.Applies("2 added")

	p.Env = append(p.Env, "SLUICE_KAFKA_BOOTSTRAP_SERVERS="+servers[0])
	list := fmt.Sprintf("[%q, %q]", servers[0], servers[1])
	for _, value := range []string{list, "toset(" + list + ")", fmt.Sprintf("%q", strings.Join(servers, ", "))} {
		form(value)
		p.PlansEmpty()
	}
	form("{ a = 1 }")
	p.Refuses("plan", "give a list of strings")
	form("[]")
	p.Refuses("plan", "no Kafka brokers are configured")
}

func TestSettingsUnknownAtPlan(t *testing.T) {
	t.Parallel()
	k := acctest.Kafka(t)
	for name, c := range map[string]struct{ cli, input, kafka string }{
		"an element":          {acctest.Terraform(t), fmt.Sprintf("%q", k.Bootstrap[0]), "{ bootstrap_servers = [terraform_data.cluster.output] }"},
		"the list":            {acctest.Terraform(t), fmt.Sprintf("%q", k.Bootstrap), "{ bootstrap_servers = terraform_data.cluster.output }"},
		"all, under OpenTofu": {acctest.OpenTofu(t), fmt.Sprintf("{ bootstrap_servers = %q }", k.Bootstrap), "terraform_data.cluster.output"},
	} {
		t.Run(name, func(t *testing.T) {
			inherited, calls := decoy(t)
			p := newProject(t, c.cli, 2, append(k.Env(), "SLUICE_KAFKA_BOOTSTRAP_SERVERS="+inherited.Addr().String())...)
			cluster := `resource "terraform_data" "cluster" { input = ` + c.input + ` }`
			p.connect(c.kafka, cluster)
			p.Applies("5 added")

			p.count++
			p.connect(c.kafka, cluster)
			p.Succeeds("apply -auto-approve -replace=terraform_data.cluster", "3 added, 0 changed, 1 destroyed")
			p.wantTopics(k)
			p.PlansEmpty()
			if calls.Load() > 0 {
				t.Error("the address in the environment was dialled in place of the unknown one")
			}
		})
	}
}

func TestAFailureIsReportedOnceAndLosesNoState(t *testing.T) {
	t.Parallel()
	k := acctest.Kafka(t)
	closed, _ := decoy(t)
	_ = closed.Close()
	p := newProject(t, acctest.Terraform(t), 15, k.Env()...)
	p.connect("null")
	wantOnce := func(command, message string) {
		t.Helper()
		if output := p.Refuses(command, message); strings.Count(output, "Error:") != 1 || strings.Contains(output, canary) {
			t.Errorf("want one error, without the password: %s", output)
		}
	}

	working := p.Env
	p.Env = slices.Concat(working, []string{"SLUICE_KAFKA_SASL_PASSWORD=" + canary})
	wantOnce("apply -auto-approve", "refused the password")
	p.Env = working
	p.Applies("30 added")

	p.traced(canary, k.Admin.Password)
	for message, settings := range map[string]string{
		"refused the password":       fmt.Sprintf("sasl_password = %q", canary),
		"certificate is not trusted": fmt.Sprintf("bootstrap_servers = %q, tls = true", k.TLS.SASL),
		"does not speak TLS":         "tls = true",
		"the broker is unreachable":  fmt.Sprintf("bootstrap_servers = %q", closed.Addr()),
		"encrypted with a passphrase": fmt.Sprintf("tls = true, tls_cert = %q, tls_key = %q",
			k.TLS.Admin.CertificatePEM, strings.ReplaceAll(k.TLS.Admin.KeyPEM, "PRIVATE", "ENCRYPTED PRIVATE")),
	} {
		p.connect("{ " + settings + " }")
		wantOnce("apply -auto-approve", message)
	}
	p.Env = working
	p.connect("null")
	p.PlansEmpty()
}

func TestOneDeadBrokerOfThreeDoesNotStopAPlan(t *testing.T) {
	k := acctest.ThreeBrokerKafka(t)
	p := newProject(t, acctest.Terraform(t), 5, k.Env()...)
	p.connect("null")
	p.Applies("10 added")
	if err := k.KillBroker(0); err != nil {
		t.Fatal(err)
	}
	p.PlansEmpty() // while the cluster still lists the broker

	p.count++
	p.connect("null")
	p.Succeeds("plan", "2 to add")
}

func TestTheExampleIsValid(t *testing.T) {
	t.Parallel()
	w := acctest.Workspace(t, acctest.Terraform(t), "../examples/provider")
	// Terraform validates only a provider that is used. It connects to nothing.
	err := w.WriteFile("use.tf", `resource "sluice_tenant" "t" { name = "t" }`)
	if result, runErr := w.Run(t.Context(), "validate"); err != nil || runErr != nil || result.ExitCode != 0 {
		t.Fatal(err, runErr, result.Output)
	}
}
