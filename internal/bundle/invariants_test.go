package bundle_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/bundle/bundletest"
	"sluice.local/terraform-provider-sluice/internal/record"
	"sluice.local/terraform-provider-sluice/internal/testbed/property"
)

const (
	owner     = "claims-team"
	requester = "analytics-team"
	pairName  = "analytics/research"
	schema    = `{"type":"object","properties":{"ssn":{"type":"string"}}}`
)

var (
	pair         = bundle.NewPair("analytics", "research")
	source       = bundle.EventSource{Topic: "claims", Direction: bundle.Consume, Format: record.FormatJSON, Schema: schema}
	option       = bundle.Option{EventSource: "claims", State: bundle.Published, Controls: bundle.Controls{Approval: true}}
	request      = bundle.AccessRequest{Pair: pair, Reason: "study"}
	approval     = bundle.AccessDecision{Request: bundle.Ref{Name: pairName}, Decision: bundle.Approved}
	subscription = bundle.Subscription{Pair: pair, Approval: pairName}
)

type link struct {
	owner, name string
	spec        bundle.Spec
}

func (l link) key() bundle.Key { return bundle.Key{Kind: l.spec.Kind(), Name: l.name} }

// chain is everything that one subscription rests on, in the order of creation.
func chain(t testing.TB) []link {
	return []link{
		{owner, "claims", source}, {owner, "research", option}, {requester, "analytics", bundletest.Application(t, "secret")},
		{requester, pairName, request}, {owner, pairName, approval}, {requester, pairName, subscription},
	}
}

func build(t testing.TB, links []link) *bundle.Bundle {
	b := bundle.New()
	for _, l := range links {
		if err := bundle.Create(l.owner, l.name, l.spec).Apply(b); err != nil {
			t.Fatal(err)
		}
	}
	return b
}

func subscriptionStatus(b *bundle.Bundle) error {
	entry, _ := bundle.Get[bundle.Subscription](b, pairName)
	if entry == nil {
		return errors.New("no subscription")
	}
	return b.Status(entry)
}

func with[S any](spec S, change func(*S)) S {
	change(&spec)
	return spec
}

func inState(state bundle.State) bundle.Option {
	return with(option, func(o *bundle.Option) { o.State = state })
}

func TestGrantingIsChecked(t *testing.T) {
	links := chain(t)
	rejection := with(approval, func(d *bundle.AccessDecision) { d.Decision = bundle.Rejected })
	byToken := bundle.Application{OAuth: &bundle.Subject{Issuer: "https://issuer.example", Subject: "billing"}}
	second := []link{{owner, "raw", bundle.Option{EventSource: "claims", State: bundle.Published}}}
	for name, test := range map[string]struct {
		before []link
		write  link
		want   string
		unmet  bool
	}{
		"option without its source":  {nil, links[1], `no readable event_source "claims"`, true},
		"option on another's source": {links[:1], link{requester, "research", option}, "only that owner can offer it", false},
		"source on another's topic":  {links[:1], link{requester, "mine", source}, "all sources of a topic have one owner", false},
		"source on the bundle":       {nil, link{owner, "x", with(source, func(s *bundle.EventSource) { s.Topic = bundle.DefaultTopic })}, "reserved", false},
		"source on the offsets":      {nil, link{owner, "x", with(source, func(s *bundle.EventSource) { s.Topic = "__consumer_offsets" })}, "reserved", false},
		"filter on a produce option": {[]link{{owner, "claims", with(source, func(s *bundle.EventSource) { s.Direction = bundle.Produce })}},
			link{owner, "research", with(option, func(o *bundle.Option) { o.Controls.Records.SchemaFiltering = true })}, "can only have approval", false},
		"source moved under its option": {links[:2], link{owner, "claims", with(source, func(s *bundle.EventSource) { s.Topic = "payroll" })}, "cannot change", true},
		"a token's subject twice":       {[]link{{owner, "first", byToken}}, link{requester, "second", byToken}, "already signs in", true},
		"change by another owner":       {links[:2], link{requester, "research", option}, "only its owner can change it", false},
		"empty quota":                   {links[:1], link{owner, "research", with(option, func(o *bundle.Option) { o.Controls.Quota = &bundle.Quota{} })}, "limits nothing", false},
		"approving one's own request":   {links[:4], link{requester, pairName, approval}, "only the owner of", false},
		"subscribing without approval":  {links[:5], link{requester, pairName, bundle.Subscription{Pair: pair}}, "wants approval", false},
		"subscribing before a decision": {links[:4], links[5], "no readable access_decision", true},
		"subscribing after a rejection": {append(links[:4:4], link{owner, pairName, rejection}), links[5], "was rejected", false},
		"another pair's approval":       {links[:5], link{requester, "analytics/raw", bundle.Subscription{Pair: bundle.NewPair("analytics", "raw"), Approval: pairName}}, "another application or option", false},
		"a second view of one topic":    {slices.Concat(links, second), link{requester, "analytics/raw", bundle.Subscription{Pair: bundle.NewPair("analytics", "raw")}}, "takes a second application", true},
		"request to an archived option": {[]link{links[0], {owner, "research", inState(bundle.Archived)}, links[2]}, links[3], "is archived", false},
		"unpublishing with subscribers": {links, link{owner, "research", inState(bundle.Unpublished)}, "still has subscribers", true},
		"redaction of an unknown field": {links[:1], link{owner, "research", with(option, func(o *bundle.Option) {
			o.Controls.Records = record.Controls{RecordKey: &record.KeyControl{Action: "drop"}, Redactions: []record.Redaction{{Path: "$.sn", Replace: new("x")}}}
		})}, "controls.redactions[0].path", false},
	} {
		t.Run(name, func(t *testing.T) {
			b := build(t, test.before)
			before := b.Entries()
			err := b.Preview(test.write.owner, test.write.name, test.write.spec)
			if err == nil || !strings.Contains(err.Error(), test.want) || bundle.OnlyUnmet(err) != test.unmet {
				t.Errorf("got %v (unmet: %t), want %q (unmet: %t)", err, bundle.OnlyUnmet(err), test.want, test.unmet)
			}
			if !slices.Equal(before, b.Entries()) {
				t.Error("the refused write changed the bundle")
			}
		})
	}
}

func TestTakingAwayEndsAccessAndIsNeverRefused(t *testing.T) {
	links := chain(t)
	for _, l := range links {
		b := build(t, links)
		if err := subscriptionStatus(b); err != nil {
			t.Fatal(err)
		}
		if err := bundle.Delete(b.ID, l.owner, l.key()).Apply(b); err != nil || subscriptionStatus(b) == nil {
			t.Errorf("deleting %s: got %v, and the subscription's status is %v", l.key(), err, subscriptionStatus(b))
		}
	}

	for _, l := range []link{
		{owner, "research", inState(bundle.Suspended)},
		{owner, pairName, with(approval, func(d *bundle.AccessDecision) { d.Decision = bundle.Rejected })},
	} {
		b := build(t, links)
		if err := bundle.Update(b.ID, l.owner, l.name, l.spec).Apply(b); err != nil || subscriptionStatus(b) == nil {
			t.Errorf("narrowing %s: got %v, and the subscription's status is %v", l.key(), err, subscriptionStatus(b))
		}
		b = build(t, links)
		b.Forget(links[0].key())
		b.Forget(links[2].key())
		if err := bundle.Update(b.ID, l.owner, l.name, l.spec).Apply(b); err != nil {
			t.Errorf("narrowing %s while it dangles: %v", l.key(), err)
		}
	}
}

func TestAPublishedOptionsSchemaCannotChangeUnseen(t *testing.T) {
	b := build(t, chain(t))
	resaved := with(source, func(s *bundle.EventSource) { s.Schema = "\ufeff" + strings.ReplaceAll(schema, "{", "{\r\n ") })
	if err := errors.Join(b.Preview(owner, "claims", resaved), subscriptionStatus(b)); err != nil {
		t.Fatalf("the same schema, saved differently: %v", err)
	}
	narrower := with(source, func(s *bundle.EventSource) { s.Schema = `{"type":"object"}` })
	if err := b.Preview(owner, "claims", narrower); err == nil {
		t.Error("the schema changed under the option")
	}
	b.Forget(bundle.Key{Kind: source.Kind(), Name: "claims"})
	if err := b.Preview(owner, "claims", narrower); err != nil || subscriptionStatus(b) == nil {
		t.Errorf("a new source of that name got %v, and the subscription's status is %v", err, subscriptionStatus(b))
	}
}

func TestAnApprovalDoesNotFollowAnOptionToAnotherTopic(t *testing.T) {
	b := build(t, chain(t)[:5])
	payroll := with(source, func(s *bundle.EventSource) { s.Topic = "payroll" })
	if err := errors.Join(b.Preview(owner, "research", inState(bundle.Unpublished)), b.Preview(owner, "claims", payroll), b.Preview(owner, "research", option)); err != nil {
		t.Fatal(err)
	}
	if err := b.Preview(requester, pairName, subscription); err == nil {
		t.Error("the old approval opened the new topic")
	}
}

// Whatever is deleted, created again and rewritten, in any order, a subscription
// counts only if each link is newer than those that it pins.
func TestAReusedNameInheritsNothing(t *testing.T) {
	links := chain(t)
	pins := map[int][]int{3: {1, 2}, 4: {3}, 5: {1, 2}}
	property.Check(t, func(rt *rapid.T) {
		b, createdAt := build(t, links), map[int]int{0: 0, 1: 1, 2: 2, 3: 3, 4: 4, 5: 5}
		for clock := range rapid.IntRange(1, 12).Draw(rt, "steps") {
			i := rapid.IntRange(0, len(links)-1).Draw(rt, "link")
			l, action := links[i], rapid.SampledFrom([]string{"delete", "recreate", "recreate", "rewrite"}).Draw(rt, "action")
			if action == "rewrite" {
				_ = bundle.Update(b.ID, l.owner, l.name, l.spec).Apply(b) // refused if it is gone or dangles
			} else if err := bundle.Delete(b.ID, l.owner, l.key()).Apply(b); err != nil {
				rt.Fatal(err)
			} else if delete(createdAt, i); action == "recreate" && bundle.Create(l.owner, l.name, l.spec).Apply(b) == nil {
				createdAt[i] = len(links) + clock
			}

			want := len(createdAt) == len(links)
			for referrer, targets := range pins {
				for _, target := range targets {
					want = want && createdAt[target] < createdAt[referrer]
				}
			}
			if status := subscriptionStatus(b); want != (status == nil) {
				rt.Fatalf("status %v with the links %v created at %v", status, slices.Sorted(maps.Keys(createdAt)), createdAt)
			}
		}
	})
}

func TestACreationIsRepeatableButTakesNothingOver(t *testing.T) {
	b, create := bundle.New(), bundle.Create(owner, "claims", source)
	if err := errors.Join(create.Apply(b), create.Apply(b)); err != nil {
		t.Errorf("repeating one creation: %v", err)
	}
	if _, exists := errors.AsType[*bundle.ExistsError](bundle.Create(owner, "claims", source).Apply(b)); !exists {
		t.Error("a second creation was not told that the name is taken")
	}
	if err := bundle.Update("another", owner, "claims", source).Apply(b); !errors.Is(err, bundle.ErrReplaced) {
		t.Errorf("an update meant for another bundle got %v", err)
	}
}
