package guardrail_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/internal/testbed/property"
	"sluice.local/terraform-provider-sluice/internal/topicconfig"
)

type (
	configs = map[string]string
	limits  = map[string]guardrail.Limit
)

const (
	topic  = kmsg.ConfigResourceTypeTopic
	broker = kmsg.ConfigResourceTypeBroker
)

var situation = guardrail.Situation{Principal: "bob", Defaults: topicconfig.Defaults{
	Partitions: 50, ReplicationFactor: 3,
	Configs: configs{"retention.ms": "1000", "segment.ms": "500", "cleanup.policy": "delete"},
}}

var retention = guardrail.TopicPolicy{
	Topic: `ingest\..*`,
	Configs: limits{
		"retention.ms":   {Min: new(int64(10)), Max: new(int64(100))},
		"segment.ms":     {Min: new(int64(300)), Action: guardrail.Override, OverrideValue: new("300")},
		"cleanup.policy": {Values: []string{"delete", "delete, compact"}, Action: guardrail.Info},
	},
	Blacklist: &guardrail.Blacklist{Values: []string{"unclean.leader.election.enable"}},
}

type compilable interface {
	Compile(name string) (*guardrail.Policy, error)
}

func compile(t testing.TB, policies ...compilable) (set guardrail.Set) {
	for i, p := range policies {
		policy, err := p.Compile(fmt.Sprint("policy-", i))
		if err != nil {
			t.Fatal(err)
		}
		set = append(set, policy)
	}
	return set
}

func summary(verdict guardrail.Verdict) string {
	var parts []string
	for _, v := range verdict {
		parts = append(parts, fmt.Sprintf("%s %s", v.Action, v.Message))
	}
	return strings.Join(parts, "; ")
}

func change(kind kmsg.ConfigResourceType, name string, op kmsg.IncrementalAlterConfigOp, key, value string) guardrail.Request {
	return guardrail.IncrementalAlterConfigs{Type: kind, Name: name, Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: key, Op: op, Value: &value}}}
}

func set(key, value string) guardrail.Request {
	return change(topic, "ingest.a", kmsg.IncrementalAlterConfigOpSet, key, value)
}

func TestLimits(t *testing.T) {
	const byDefault = "BLOCK retention.ms is '1000', must not be greater than '100' (the value is the broker's default)"
	policies := compile(t, retention)
	for name, test := range map[string]struct {
		request guardrail.Request
		want    string
	}{
		"lowest":              {set("retention.ms", "10"), ""},
		"highest, respelled":  {set("retention.ms", " +0100\n"), ""},
		"too low":             {set("retention.ms", "9"), "BLOCK retention.ms is '9', must not be less than '10'"},
		"too high":            {set("retention.ms", "101"), "BLOCK retention.ms is '101', must not be greater than '100'"},
		"unlimited":           {set("retention.ms", "-01"), "BLOCK retention.ms is '-1' (unlimited), must not be greater than '100'"},
		"digits of Java only": {set("retention.ms", "٥٠"), `BLOCK retention.ms is "٥٠", must be a whole number in ASCII digits`},
		"overridden":          {set("segment.ms", "1"), "OVERRIDE segment.ms is '1', must not be less than '300'"},
		"list, reordered":     {set("cleanup.policy", "compact,delete"), ""},
		"reported":            {set("cleanup.policy", "compact"), "INFO cleanup.policy is 'compact', must be 'delete' or 'compact,delete'"},
		"blacklisted":         {set("unclean.leader.election.enable", "false"), "BLOCK unclean.leader.election.enable must not be changed"},
		"other key":           {set("flush.ms", "1"), ""},
		"partly matching":     {change(topic, "x.ingest.a", kmsg.IncrementalAlterConfigOpSet, "retention.ms", "1"), ""},
		"group of that name":  {change(kmsg.ConfigResourceTypeGroupConfig, "ingest.a", kmsg.IncrementalAlterConfigOpSet, "retention.ms", "1"), ""},
		"deleted":             {change(topic, "ingest.a", kmsg.IncrementalAlterConfigOpDelete, "retention.ms", ""), byDefault},
		"appended to":         {change(topic, "ingest.a", kmsg.IncrementalAlterConfigOpAppend, "segment.ms", "1"), "BLOCK segment.ms is limited, so it can only be set or deleted"},
		"broker default":      {change(broker, "", kmsg.IncrementalAlterConfigOpSet, "log.retention.ms", "1"), "BLOCK log.retention.ms is '1', must not be less than '10'"},
		"broker, overridable": {change(broker, "", kmsg.IncrementalAlterConfigOpSet, "log.roll.ms", "1"), "BLOCK log.roll.ms is '1', must not be less than '300'"},
		"omitted at creation": {guardrail.CreateTopic{Name: "ingest.a"}, byDefault},
		"omitted on replace":  {guardrail.AlterConfigs{Type: topic, Name: "ingest.a", Current: configs{"retention.ms": "50"}}, byDefault},
		"already broken":      {guardrail.AlterConfigs{Type: topic, Name: "ingest.a", Current: configs{"retention.ms": "1"}, Configs: configs{"retention.ms": "1", "flush.ms": "1"}}, ""},
	} {
		if got := summary(policies.Judge(situation, test.request)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTheRefusalListsEveryViolation(t *testing.T) {
	request := guardrail.CreateTopic{Name: "ingest.a", Configs: configs{"retention.ms": "1", "unclean.leader.election.enable": "true", "cleanup.policy": "compact"}}
	want := "Request parameters do not satisfy the configured policy. retention.ms is '1', must not be less than '10'. unclean.leader.election.enable must not be changed"
	if got := compile(t, retention).Judge(situation, request).Refusal(); got != want {
		t.Errorf("got %q", got)
	}
}

func TestADefaultThatCannotBeReadFailsClosed(t *testing.T) {
	policies := compile(t, retention, rules("create_topics", "context.topic.num_partitions <= 24"))
	verdict := policies.Judge(guardrail.Situation{}, guardrail.CreateTopic{Name: "ingest.a", Partitions: -1, Configs: configs{"segment.ms": "500", "cleanup.policy": "delete"}})
	if got := summary(verdict); got != "BLOCK retention.ms is limited and its default cannot be read, so it must be given a value; BLOCK broken" {
		t.Errorf("got %q", got)
	}
}

func TestNoOverrideRewritesTheBundleTopic(t *testing.T) {
	policies := compile(t, guardrail.TopicPolicy{Topic: ".*", Configs: limits{"cleanup.policy": {Value: new("delete"), Action: guardrail.Override}}})
	for name, want := range map[string]configs{"_sluice.bundle": {}, "other": {"cleanup.policy": "delete"}} {
		verdict := policies.Judge(situation, guardrail.CreateTopic{Name: name, Configs: configs{"cleanup.policy": "compact"}})
		if verdict.Blocked() || !maps.Equal(verdict.Overrides(), want) {
			t.Errorf("%s: %s", name, summary(verdict))
		}
	}
}

// Whatever the policies override, a value that gets through is inside every enforced range.
func TestWhatPassesKeepsEveryLimit(t *testing.T) {
	property.Check(t, func(rt *rapid.T) {
		var policies []compilable
		var enforced []guardrail.Limit
		for range rapid.IntRange(1, 3).Draw(rt, "policies") {
			low := rapid.Int64Range(0, 20).Draw(rt, "min")
			l := guardrail.Limit{Min: &low, Max: new(low + rapid.Int64Range(0, 20).Draw(rt, "span"))}
			if rapid.Bool().Draw(rt, "overrides") {
				l.Action, l.OverrideValue = guardrail.Override, new(fmt.Sprint(rapid.Int64Range(*l.Min, *l.Max).Draw(rt, "to")))
			}
			policies, enforced = append(policies, guardrail.TopicPolicy{Topic: ".*", Configs: limits{"retention.ms": l}}), append(enforced, l)
		}
		within := func(n int64) bool {
			for _, l := range enforced {
				if n < *l.Min || n > *l.Max {
					return false
				}
			}
			return true
		}

		asked := rapid.Int64Range(-1, 45).Draw(rt, "value")
		verdict, written := compile(t, policies...).Judge(situation, set("retention.ms", fmt.Sprint(asked))), asked
		if override, ok := verdict.Overrides()["retention.ms"]; ok {
			_, _ = fmt.Sscan(override, &written)
		}
		if !verdict.Blocked() && !within(written) || within(asked) && len(verdict) > 0 {
			rt.Fatalf("%d became %d: %s", asked, written, summary(verdict))
		}
	})
}

func rules(request, rule string) guardrail.RequestPolicy {
	return guardrail.RequestPolicy{Rules: []guardrail.Rule{{Request: request, Description: "broken", Rule: rule, Action: "reject"}}}
}

func TestRules(t *testing.T) {
	placed := make([]kmsg.CreateTopicsRequestTopicReplicaAssignment, 25)
	placed[0].Replicas = []int32{7}
	const narrow = "context.topic.num_partitions <= 24"
	for name, test := range map[string]struct {
		requestType, rule string
		request           guardrail.Request
		holds             bool
	}{
		"true":               {"create_topics", narrow, guardrail.CreateTopic{Partitions: 24}, true},
		"false":              {"create_topics", narrow, guardrail.CreateTopic{Partitions: 25}, false},
		"the broker's count": {"create_topics", narrow, guardrail.CreateTopic{Partitions: -1}, false},
		"placed by hand":     {"create_topics", narrow, guardrail.CreateTopic{Partitions: -1, Assignments: placed}, false},
		"assignments":        {"create_topics", "7 in context.topic.assignments[0].broker_ids", guardrail.CreateTopic{Assignments: placed}, true},
		"not evaluable":      {"create_topics", `int(context.topic.configs["retention.ms"]) > 0`, guardrail.CreateTopic{}, false},
		"too costly":         {"create_topics", strings.Repeat("context.topic.assignments.all(a, ", 5) + "true)))))", guardrail.CreateTopic{Assignments: placed}, false},
		"another type":       {"create_partitions", "false", guardrail.CreateTopic{}, true},
		"the caller":         {"create_partitions", `context.topic.name.startsWith(context.auth.principal.name + ".")`, guardrail.CreatePartitions{Name: "bob.x"}, true},
		"a broker":           {"alter_configs", `context.resource.type != "BROKER"`, guardrail.AlterConfigs{Type: broker}, false},
		"an operation":       {"incremental_alter_configs", `context.config.operation == "SET" && context.config.value == "5" && context.resource.type == "TOPIC"`, set("flush.ms", "5"), true},
		"acks":               {"produce", "context.produce.acks == -1", guardrail.Produce{Acks: 1}, false},
	} {
		if verdict := compile(t, rules(test.requestType, test.rule)).Judge(situation, test.request); verdict.Blocked() == test.holds {
			t.Errorf("%s: got %q", name, summary(verdict))
		}
	}
}

func TestPoliciesThatCannotWorkAreRefused(t *testing.T) {
	limit := func(key string, l guardrail.Limit) compilable {
		return guardrail.TopicPolicy{Topic: ".*", Configs: limits{key: l}}
	}
	one, two := new(int64(1)), new(int64(2))
	for want, policy := range map[string]compilable{
		`"retention" is not a topic setting`: limit("retention", guardrail.Limit{Min: one}),
		"give exactly one of":                limit("retention.ms", guardrail.Limit{}),
		"min is greater than max":            limit("retention.ms", guardrail.Limit{Min: two, Max: one}),
		"leave max out":                      limit("retention.ms", guardrail.Limit{Max: new(int64(-1))}),
		"apply to whole numbers":             limit("cleanup.policy", guardrail.Limit{Min: one}),
		"must be true or false":              limit("preallocate", guardrail.Limit{Value: new("yes")}),
		"use BLOCK, INFO or OVERRIDE":        limit("retention.ms", guardrail.Limit{Min: one, Action: "THROTTLE"}),
		"needs an override_value":            limit("retention.ms", guardrail.Limit{Min: one, Action: guardrail.Override}),
		"has no effect unless":               limit("retention.ms", guardrail.Limit{Min: one, OverrideValue: new("2")}),
		"breaks its own limit":               limit("retention.ms", guardrail.Limit{Min: two, Action: guardrail.Override, OverrideValue: new("1")}),
		"not a regular expression":           guardrail.TopicPolicy{Topic: "a)|(b", Configs: retention.Configs},
		"limits nothing":                     guardrail.TopicPolicy{Topic: ".*"},
		"has no rule":                        guardrail.RequestPolicy{},
		`rules on "fetch" are not supported`: rules("fetch", "true"),
		"undeclared reference":               rules("produce", "context.topic.name == 'a'"),
		"must give true or false":            rules("produce", "context.produce.acks"),
	} {
		if _, err := policy.Compile("p"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkTenProduceRules(b *testing.B) {
	var policy guardrail.RequestPolicy
	for i := range 10 {
		policy.Rules = append(policy.Rules, rules("produce", fmt.Sprintf("context.produce.acks == -1 && context.produce.timeout_ms > %d", i)).Rules...)
	}
	policies := compile(b, policy)
	for b.Loop() {
		policies.Judge(situation, guardrail.Produce{Acks: -1, TimeoutMillis: 1000})
	}
}
