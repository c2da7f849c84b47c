package access

import (
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/stream"
	cloud "sluice.local/terraform-provider-sluice/internal/testbed/ibm"
	"sluice.local/terraform-provider-sluice/internal/testbed/property"
)

// joined draws text from few pieces, so that names and patterns often nearly meet.
func joined(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 4), func(parts []string) string { return strings.Join(parts, "") })
}

var (
	anyName    = joined("_", ".", "_slu", "sluice", "ice", "_sluice", "a", "_consumer_offsets")
	anyPattern = joined("_", ".", "_slu", "sluice", "ice", "a", "*", "*", "?", "{{*}}")
	anyPart    = joined("1", "0", "a", "-1", "in").Filter(func(s string) bool { return s[0] != '-' })
	anyStream  = rapid.Custom(func(t *rapid.T) stream.Name {
		return stream.Name{Tenant: anyPart.Draw(t, "tenant"), Integrator: anyPart.Draw(t, "integrator"), Qualifier: rapid.OneOf(rapid.Just(""), anyPart).Draw(t, "qualifier")}
	})
	anyGrant = rapid.Custom(func(t *rapid.T) Grant {
		g := Grant{Target: Target{Resource: rapid.SampledFrom([]Resource{Topic, Group, TransactionalID}).Draw(t, "resource")}}
		g.Role = rapid.SampledFrom(rolesOf[g.Resource]).Draw(t, "role")
		if text := rapid.OneOf(anyName, anyPattern).Draw(t, "text"); strings.ContainsAny(text, wildcards) {
			g.Pattern = text
		} else {
			g.Name = text
		}
		return g
	})
	validGrant = anyGrant.Filter(func(g Grant) bool { return g.Check() == nil })
)

func covers(t Target, name string) bool {
	return t.Name == name || t.Pattern != "" && cloud.Matches(t.Pattern, name)
}

// aclCovers is Kafka's rule.
func aclCovers(a acl, name string) bool {
	return a.name == name || a.name == "*" || a.pattern == kmsg.ACLResourcePatternTypePrefixed && strings.HasPrefix(name, a.name)
}

func TestNoAcceptedGrantCoversAReservedName(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		g := validGrant.Draw(t, "grant")
		names := rapid.SliceOfN(anyName, 20, 20).Draw(t, "names")
		for _, name := range append(names, "_sluice", "_sluice.bundle", "_sluicea", ".sluice.a", "__consumer_offsets") {
			reserved := strings.HasPrefix(name, "_sluice") || g.Resource == Topic && kafka.IsReserved(name)
			if reserved && covers(g.Target, name) {
				t.Fatalf("%+v covers %q", g, name)
			}
		}
	})
}

func TestKafkaExpressesAGrantExactlyOrNotAtAll(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		g := validGrant.Draw(t, "grant")
		acls, err := aclsFor([]Grant{g})
		if expressible := !strings.ContainsAny(strings.TrimSuffix(g.Pattern, "*"), "*?"); expressible != (err == nil) || expressible == (len(acls) == 0) {
			t.Fatalf("%+v: %v, %v", g, acls, err)
		}
		for _, name := range rapid.SliceOfN(anyName, 20, 20).Draw(t, "names") {
			for a := range acls {
				if aclCovers(a, name) != covers(g.Target, name) {
					t.Fatalf("%v and %+v disagree on %q", a, g, name)
				}
			}
		}
	})
}

func TestPresetsReachNoNeighbour(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		own, other := anyStream.Draw(t, "own"), anyStream.Draw(t, "other")
		name, otherName := anyPart.Draw(t, "credential"), anyPart.Draw(t, "other credential")
		grants, err := Policy{Credential: name, DataIntegrator: []string{own.ID()}}.Expand()
		if err != nil {
			t.Fatal(err)
		}
		reaches := func(resource Resource, target string) bool {
			return slices.ContainsFunc(grants, func(g Grant) bool { return g.Resource == resource && covers(g.Target, target) })
		}
		for _, suffix := range stream.Suffixes(true) {
			if want := other == own && !stream.NeedsValidation(suffix); reaches(Topic, other.Topic(suffix)) != want {
				t.Fatalf("%v on %s", grants, other.Topic(suffix))
			}
		}
		for _, resource := range []Resource{Group, TransactionalID} {
			if reaches(resource, otherName+".x") != (otherName == name) {
				t.Fatalf("%v on the %s %s.x", grants, resource, otherName)
			}
		}
	})
}

func TestAnImportedPolicyComesToTheSamePermissions(t *testing.T) {
	streamIDs := rapid.SliceOfN(rapid.Map(anyStream, stream.Name.ID), 0, 2)
	property.Check(t, func(t *rapid.T) {
		policy := Policy{Credential: "c", DataIntegrator: streamIDs.Draw(t, "writes"), DataConsumer: streamIDs.Draw(t, "reads"), Grants: rapid.SliceOfN(validGrant, 1, 3).Draw(t, "grants")}
		if rapid.Bool().Draw(t, "gateway") {
			policy.Gateway = &Gateway{BundleTopic: "_sluice.bundle", Topics: []string{"a"}, ProduceTopics: rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), 0, 2).Draw(t, "produce topics")}
		}
		grants, err := policy.Expand()
		if err != nil {
			t.Fatal(err)
		}
		check := func(b BackEnd, lines []string, held []Grant) {
			inferred, err := Infer("c", "_sluice.bundle", held).Expand()
			again, _ := b.Describe(inferred)
			if err != nil || !slices.Equal(again, lines) {
				t.Fatalf("%q came back as %q (%v)", lines, again, err)
			}
		}
		if acls, err := aclsFor(grants); err == nil {
			check(&Kafka{}, acls.lines(), acls.grants())
		}
		if policies, err := policiesFor(grants); err == nil {
			var held []Grant
			for _, p := range policies {
				held = append(held, p.grants()...)
			}
			check(&IAM{}, linesOf(policies), held)
		}
	})
}

func TestPresetsInEachBackEndsWords(t *testing.T) {
	integrator := Policy{Credential: "c", DataIntegrator: []string{"t/i"}}
	gateway := Policy{Credential: "c", Gateway: &Gateway{BundleTopic: "_sluice.bundle", Topics: []string{"orders"}}}
	for _, c := range []struct {
		backEnd BackEnd
		policy  Policy
		want    string
	}{
		{&Kafka{}, integrator, `allow read on groups beginning "c."; allow read on topic "ingest.t.i.in"; allow read on topic "ingest.t.i.notification"; ` +
			`allow write on topic "ingest.t.i.in"; allow write on transactional_ids beginning "c."`},
		{&IAM{}, integrator, `allow Reader on cluster; allow Reader on groups matching "c.*"; allow Reader on topic "ingest.t.i.notification"; ` +
			`allow Writer on topic "ingest.t.i.in"; allow Writer on transactional_ids matching "c.*"`},
		{&Kafka{}, gateway, `allow describe_configs on cluster "kafka-cluster"; allow read on groups beginning "_sluice."; allow read on topic "_sluice.bundle"; allow read on topic "orders"`},
		{&IAM{}, gateway, `allow Reader on cluster; allow Reader on groups matching "_sluice.*"; allow Reader on topic "_sluice.bundle"; allow Reader on topic "orders"`},
	} {
		grants, _ := c.policy.Expand()
		if lines, err := c.backEnd.Describe(grants); err != nil || strings.Join(lines, "; ") != c.want {
			t.Errorf("got %q (%v), want %s", lines, err, c.want)
		}
	}
}

func TestRefusedPolicies(t *testing.T) {
	granting := func(resource Resource, name, pattern string, role Role) Policy {
		return Policy{Credential: "c", Grants: []Grant{{Target{resource, name, pattern}, role}}}
	}
	for want, policy := range map[string]Policy{
		"grants nothing":             {Credential: "c"},
		"not a credential's name":    {Credential: "app:c", DataConsumer: []string{"t/i"}},
		"not a stream's id":          {Credential: "c", DataConsumer: []string{"t/*"}},
		"gateway.topics":             {Credential: "c", Gateway: &Gateway{Topics: []string{"_sluice.other"}}},
		"not a kind of resource":     granting(cluster, "x", "", Reader),
		"not a role on a group":      granting(Group, "x", "", Writer),
		"exactly one of":             granting(Topic, "", "", Reader),
		"give it as a pattern":       granting(Group, "*", "", Reader),
		"give it as a name":          granting(Topic, "", "orders", Reader),
		"not a regular expression":   granting(Topic, "", `ingest\..*`, Reader),
		"also covers the reserved":   granting(TransactionalID, "", "*", Writer),
		"is reserved":                granting(TransactionalID, "_sluice.bundle", "", Writer),
		"its Writer includes Reader": granting(Topic, "orders", "", Writer),
	} {
		grants, err := policy.Expand()
		if err == nil {
			_, err = (&IAM{}).Describe(grants)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
