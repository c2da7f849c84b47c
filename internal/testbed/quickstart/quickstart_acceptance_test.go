//go:build acceptance

package quickstart_test

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	"sluice.local/terraform-provider-sluice/internal/testbed/quickstart"
)

var source = flag.String("quickstart", "../../../examples/quickstart", "the configuration to apply")

const hashKey = "a key for tests, of more than thirty-two bytes"

func TestMain(m *testing.M) { acctest.Main(m) }

// The second run also shows that the first one's destroy left a bundle that can be used again.
func TestQuickstart(t *testing.T) {
	t.Run("terraform", func(t *testing.T) { walkThrough(t, acctest.Terraform(t)) })
	t.Run("opentofu", func(t *testing.T) { walkThrough(t, acctest.OpenTofu(t)) })
}

type platform struct {
	ctx       context.Context
	kafka     *testbed.Kafka
	search    *testbed.Search
	admin     *kadm.Client
	workspace *testbed.Workspace
	gateway   *testbed.Gateway
	quickstart.Accounts
}

func walkThrough(t *testing.T, cli string) {
	p := &platform{kafka: acctest.Kafka(t), search: acctest.Elasticsearch(t)}
	p.admin = acctest.Admin(t, p.kafka)
	p.workspace = acctest.Workspace(t, cli, *source, slices.Concat(p.kafka.Env(), p.search.Env())...)
	acctest.GatewayBinary(t)
	var cancel context.CancelFunc
	p.ctx, cancel = context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()

	step := func(name string, run func(*testing.T)) {
		if !t.Run(name, run) {
			t.FailNow()
		}
	}
	step("a policy refuses a stream in the plan that creates both", p.retentionFailsAtPlan)
	step("1 apply creates everything", p.applyCreatesEverything)
	p.gateway = acctest.Gateway(t, append(p.kafka.EnvFor(p.gatewayAccount(t, cli)), quickstart.KeyVariable+"="+hashKey))
	step("2 the integrator writes its own stream only", p.integratorWrites)
	step("3 the subscriber reads redacted claims", p.subscriberReads)
	step("4 guardrails hold on the wire", p.guardrailsHold)
	step("4 guardrails hold at plan", p.retentionFailsAtPlan)
	step("5 drift is shown and repaired", p.driftIsRepaired)
	step("6 revocation cuts off a connected consumer", p.revocationCutsOff)
	step("7 destroy is refused until it is forced", p.destroyIsGuarded)

	for _, secret := range []string{p.Integrator.Password, p.Subscriber.Password, hashKey, "000-12-3456"} {
		if strings.Contains(p.gateway.Log(), secret) {
			t.Errorf("the gateway logged %q", secret)
		}
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantExit(t *testing.T, result testbed.Result, code int, words ...string) {
	t.Helper()
	for _, want := range append(words, "") {
		if result.ExitCode != code || !strings.Contains(quickstart.Unwrap(result.Output), want) {
			t.Fatalf("want exit code %d and %q, got %d:\n%s", code, want, result.ExitCode, result.Output)
		}
	}
}

func wantError(t *testing.T, err, want error, words string) {
	t.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %v with %q", err, want, words)
	}
}

// gatewayAccount is the configuration's own. For one that declares none, another state holds the preset.
func (p *platform) gatewayAccount(t *testing.T, cli string) testbed.Account {
	account := p.Gateway
	if account.Username == "" {
		operations := acctest.NewProject(t, cli, p.kafka.Env()...)
		operations.Configure(fmt.Sprintf(`
resource "sluice_service_credential" "gateway" { name = %q }
resource "sluice_access_policy" "gateway" {
  credential = sluice_service_credential.gateway.id
  gateway    = { topics = [%q] }
}
output "gateway" {
  sensitive = true
  value     = sluice_service_credential.gateway
}`, acctest.Name("gateway"), quickstart.Topic))
		account = must(quickstart.Apply(p.ctx, operations.Workspace))(t).Gateway
	}
	want := []string{
		"DESCRIBE_CONFIGS CLUSTER LITERAL kafka-cluster",
		"READ GROUP PREFIXED _sluice.",
		"READ TOPIC LITERAL " + bundle.DefaultTopic,
		"READ TOPIC LITERAL " + quickstart.Topic,
	}
	if got := p.acls(t, account.Username); !slices.Equal(got, want) {
		t.Fatalf("the gateway's ACLs are %q, want %q", got, want)
	}
	return account
}

func (p *platform) acls(t *testing.T, user string) []string {
	filter := kadm.NewACLs().AnyResource().Allow("User:" + user).AllowHosts().ResourcePatternType(kadm.ACLPatternAny).Operations(kadm.OpAny)
	var lines []string
	for _, result := range must(p.admin.DescribeACLs(p.ctx, filter))(t) {
		check(t, result.Err)
		for _, acl := range result.Described {
			lines = append(lines, fmt.Sprintf("%s %s %s %s", acl.Operation, acl.Type, acl.Pattern, acl.Name))
		}
	}
	slices.Sort(lines)
	return lines
}

// partitions asks the broker itself, past kadm's cache. It is 0 for a topic that does not exist.
func (p *platform) partitions(t *testing.T, topic string) int {
	request := kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}
	return len(must(request.RequestWith(p.ctx, acctest.Client(t, p.kafka.Bootstrap[0], p.kafka.Admin)))(t).Topics[0].Partitions)
}

func (p *platform) hasIndex(t *testing.T) bool {
	request := must(http.NewRequestWithContext(p.ctx, http.MethodHead, p.search.URL+"/acme-batches", nil))(t)
	request.SetBasicAuth(p.search.Admin.Username, p.search.Admin.Password)
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNotFound {
		t.Fatalf("Elasticsearch answered %s", response.Status)
	}
	return response.StatusCode == http.StatusOK
}

func (p *platform) hasUser(t *testing.T) bool {
	return len(must(p.admin.DescribeUserSCRAMs(p.ctx))(t)["clinic-1"].CredInfos) > 0
}

func (p *platform) bundleEntries(t *testing.T) int {
	store := bundle.NewTopicStore(kafka.Config{}, acctest.Client(t, p.kafka.Bootstrap[0], p.kafka.Admin), bundle.DefaultTopic)
	return len(must(store.Read(p.ctx, 0))(t).Entries())
}

func (p *platform) applyCreatesEverything(t *testing.T) {
	p.Accounts = must(quickstart.Apply(p.ctx, p.workspace))(t)
	for topic, want := range map[string]int{quickstart.Topic: 3, quickstart.NotificationTopic: 1, bundle.DefaultTopic: 1} {
		if got := p.partitions(t, topic); got != want {
			t.Errorf("%s has %d partitions, want %d", topic, got, want)
		}
	}
	wantACLs := []string{
		"READ GROUP PREFIXED clinic-1.",
		"READ TOPIC LITERAL " + quickstart.Topic,
		"READ TOPIC LITERAL " + quickstart.NotificationTopic,
		"WRITE TOPIC LITERAL " + quickstart.Topic,
		"WRITE TRANSACTIONAL_ID PREFIXED clinic-1.",
	}
	if got := p.acls(t, "clinic-1"); !slices.Equal(got, wantACLs) {
		t.Errorf("the ACLs are %q, want %q", got, wantACLs)
	}
	if index, user, entries := p.hasIndex(t), p.hasUser(t), p.bundleEntries(t); !index || !user || entries != 9 {
		t.Errorf("index: %t, SCRAM user: %t, bundle entries: %d; want both and 9", index, user, entries)
	}
	plan := must(p.workspace.Plan(p.ctx))(t)
	if wantExit(t, plan, 0); strings.Contains(plan.Output, "Warning") {
		t.Errorf("the second plan warns:\n%s", plan.Output)
	}
}

func claim(id string) string { return strings.Replace(quickstart.Claim, "claim-0001", id, 1) }

func redacted(id string) string {
	mac := hmac.New(sha256.New, []byte(hashKey))
	mac.Write([]byte("000-12-3456"))
	return fmt.Sprintf(`{"id":%q,"status":"open","patient":{"name":"REDACTED","ssn":"%x"},"lines":[],"total":120.50}`, id, mac.Sum(nil))
}

func (p *platform) integratorWrites(t *testing.T) {
	written := []string{claim("claim-0001"), quickstart.InvalidClaim, claim("claim-0003")}
	check(t, quickstart.Write(p.ctx, p.gateway.Address, p.Integrator, written...))
	for i, record := range must(quickstart.Read(p.ctx, p.kafka.Bootstrap[0], p.kafka.Admin, quickstart.Topic, acctest.Name("check"), 3))(t) {
		if string(record.Value) != written[i] {
			t.Errorf("the broker holds %s, want %s", record.Value, written[i])
		}
	}

	other := acctest.Name("payroll")
	check(t, quickstart.CreateTopic(p.ctx, p.admin, other, 1))
	for _, topic := range []string{other, bundle.DefaultTopic} {
		wantError(t, p.fetchError(t, p.Integrator, topic), kerr.TopicAuthorizationFailed, "")
	}
}

// fetchError reads a topic through the gateway without asking for its metadata first.
func (p *platform) fetchError(t *testing.T, account testbed.Account, topic string) error {
	request := kmsg.NewPtrFetchRequest()
	request.Topics = []kmsg.FetchRequestTopic{{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{kmsg.NewFetchRequestTopicPartition()}}}
	response := must(request.RequestWith(p.ctx, acctest.Client(t, p.gateway.Address, account).SeedBrokers()[0]))(t)
	return kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
}

func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	return string(stdout)
}

func (p *platform) subscriberReads(t *testing.T) {
	want := "null|" + redacted("claim-0001") + "\nnull|" + redacted("claim-0003") + "\n"
	kcat := must(testbed.Kcat(p.ctx, p.gateway.Address, p.Subscriber, "-G", "with-kcat", "-o", "beginning", "-c", "2", "-X", "check.crcs=true", "-Z", "-f", `%k|%s\n`, quickstart.Alias))(t)
	if got := strings.ReplaceAll(output(t, kcat), "NULL|", "null|"); got != want {
		t.Errorf("kcat printed\n%swant\n%s", got, want)
	}
	java := must(p.kafka.Tool(p.ctx, testbed.ConsoleConsumer, p.gateway.Address, p.Subscriber, "--topic", quickstart.Alias, "--group", "with-java",
		"--from-beginning", "--max-messages", "2", "--formatter-property", "print.key=true", "--formatter-property", "key.separator=|"))(t)
	if got := output(t, java); got != want {
		t.Errorf("the console consumer printed\n%swant\n%s", got, want)
	}

	groups := must(p.admin.ListGroups(p.ctx))(t).Groups()
	if slices.Contains(groups, "with-java") || !slices.ContainsFunc(groups, regexp.MustCompile(`^_sluice\.\w+\.with-java$`).MatchString) {
		t.Errorf("the broker has the groups %q, want with-java under a prefix only", groups)
	}
	offsets := must(kadm.NewClient(acctest.Client(t, p.gateway.Address, p.Subscriber)).FetchOffsets(p.ctx, "with-java"))(t)
	if committed, _ := offsets.Lookup(quickstart.Alias, 0); committed.At != 3 {
		t.Errorf("the group's offset is %d, want 3", committed.At)
	}

	listing := output(t, must(testbed.Kcat(p.ctx, p.gateway.Address, p.Subscriber, "-L"))(t))
	if !strings.Contains(listing, " 1 topics:") || !strings.Contains(listing, quickstart.Alias) || strings.Contains(listing, p.kafka.Bootstrap[0]) {
		t.Errorf("the subscriber sees more than its alias:\n%s", listing)
	}
	wantError(t, p.fetchError(t, p.Subscriber, quickstart.Topic), kerr.TopicAuthorizationFailed, "")
	wantError(t, acctest.Client(t, p.kafka.Bootstrap[0], p.Subscriber).Ping(p.ctx), kerr.SaslAuthenticationFailed, "")
}

func (p *platform) guardrailsHold(t *testing.T) {
	admin := kadm.NewClient(acctest.Client(t, p.gateway.Address, p.kafka.Admin))
	wantError(t, quickstart.SetRetention(p.ctx, admin, "1"), kerr.PolicyViolation, "retention.ms is '1', must not be less than '3600000'")
	wantError(t, quickstart.CreateTopic(p.ctx, admin, "wide", 100), kerr.PolicyViolation, "A topic has at most 24 partitions")
	if retention, partitions := must(quickstart.CurrentRetention(p.ctx, p.admin))(t), p.partitions(t, "wide"); retention != quickstart.Retention || partitions != 0 {
		t.Errorf("the broker has the retention %s and %d partitions of the refused topic", retention, partitions)
	}

	hasty := acctest.Client(t, p.gateway.Address, p.Integrator, kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	wantError(t, hasty.ProduceSync(p.ctx, &kgo.Record{Topic: quickstart.Topic, Value: []byte("{}")}).FirstErr(), kerr.PolicyViolation, "")
}

func (p *platform) retentionFailsAtPlan(t *testing.T) {
	plan := must(quickstart.PlanWithRetention(p.ctx, p.workspace, quickstart.TwoWeeks))(t)
	wantExit(t, plan, 1, "retention.ms is '1209600000', must not be greater than '604800000'")
}

func (p *platform) driftIsRepaired(t *testing.T) {
	check(t, quickstart.SetRetention(p.ctx, p.admin, "86400000"))
	wantExit(t, must(p.workspace.Plan(p.ctx))(t), 2, "86400000 -> "+quickstart.Retention)
	must(p.workspace.Apply(p.ctx))(t)
	if got := must(quickstart.CurrentRetention(p.ctx, p.admin))(t); got != quickstart.Retention {
		t.Errorf("the broker has the retention %s after the apply", got)
	}
	wantExit(t, must(p.workspace.Plan(p.ctx))(t), 0)
}

func (p *platform) revocationCutsOff(t *testing.T) {
	consumer := acctest.Client(t, p.gateway.Address, p.Subscriber, kgo.ConsumeTopics(quickstart.Alias), kgo.ConsumerGroup("revoked"), kgo.FetchMaxWait(time.Second))
	for received := 0; received < 2; {
		fetches := consumer.PollFetches(p.ctx)
		check(t, fetches.Err())
		received += fetches.NumRecords()
	}

	declared := regexp.MustCompile(`(?s)resource "sluice_subscription".*?\n}\n`).FindString(must(p.workspace.ReadFile("main.tf"))(t))
	check(t, p.workspace.Edit("main.tf", declared, ""))
	must(p.workspace.Apply(p.ctx))(t)
	check(t, quickstart.Write(p.ctx, p.gateway.Address, p.Integrator, claim("claim-0004")))

	fetches := consumer.PollFetches(p.ctx)
	if wantError(t, fetches.Err(), kerr.TopicAuthorizationFailed, ""); fetches.NumRecords() > 0 {
		t.Errorf("the consumer received %d records after the revocation", fetches.NumRecords())
	}
}

func (p *platform) destroyIsGuarded(t *testing.T) {
	destroy := func() testbed.Result { return must(p.workspace.Run(p.ctx, "destroy", "-auto-approve"))(t) }
	wantExit(t, destroy(), 1, quickstart.Topic, "force_destroy")
	check(t, p.workspace.Edit("main.tf", `qualifier       = "claims"`, "qualifier = \"claims\"\n  force_destroy = true"))
	wantExit(t, destroy(), 1, quickstart.Topic, "force_destroy")
	if p.partitions(t, quickstart.Topic) != 3 || p.bundleEntries(t) != 8 {
		t.Fatal("a refused destroy removed something")
	}

	must(p.workspace.Apply(p.ctx))(t)
	wantExit(t, destroy(), 0)
	topics := p.partitions(t, quickstart.Topic) + p.partitions(t, quickstart.NotificationTopic)
	if index, user, acls, entries := p.hasIndex(t), p.hasUser(t), p.acls(t, "clinic-1"), p.bundleEntries(t); index || user || topics+len(acls)+entries > 0 {
		t.Errorf("left behind: index %t, user %t, %d partitions, ACLs %q, %d bundle entries", index, user, topics, acls, entries)
	}
}
