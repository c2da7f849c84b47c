package policy

import (
	"errors"
	"fmt"
	"log/slog"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/internal/record"
)

// compiler turns bundles into policies, and compiles only the entries that have changed.
type compiler struct {
	keys record.Keys
	log  *slog.Logger

	guardrails map[bundle.Key]compiled[*guardrail.Policy]
	views      map[bundle.Key]compiled[*View]
	// lacksKey is set if an option failed to compile, which a key that arrives later may cure.
	lacksKey   bool
	complaints map[bundle.Key]string
}

type compiled[T any] struct {
	from  *bundle.Entry
	value T
}

// compile fails only if a guardrail is unreadable and has no earlier version.
// The policy that it returns is then still safe to serve.
func (c *compiler) compile(b *bundle.Bundle) (*Policy, error) {
	entries := b.Entries()
	complaints := map[bundle.Key]string{}
	policy := &Policy{BundleID: b.ID, Revision: b.Revision, applications: map[string]*Application{}, byIdentity: map[bundle.Identity]*Application{}}
	for entry, spec := range bundle.All[bundle.Application](b) {
		application := &Application{Name: entry.Name, UID: entry.UID, Verifier: spec.Verifier}
		policy.applications[entry.Name] = application
		for _, identity := range spec.Identities() {
			if _, taken := policy.byIdentity[identity]; taken {
				policy.byIdentity[identity], complaints[entry.Key] = nil, "another application declares the same issuer and subject, which now sign in neither"
			} else {
				policy.byIdentity[identity] = application
			}
		}
	}

	var err error
	policy.Guardrails, err = c.compileGuardrails(entries, complaints)
	c.compileViews(b, complaints)
	for _, entry := range entries {
		if status := b.Status(entry); status != nil {
			complaints[entry.Key] = status.Error()
		} else if subscription, ok := entry.Spec.(bundle.Subscription); ok {
			view := c.views[bundle.Key{Kind: bundle.Option{}.Kind(), Name: subscription.Option.Name}].value
			if !policy.applications[subscription.Application.Name].grant(view) {
				complaints[entry.Key] = "the application has two views of one topic, and gets neither"
			}
		}
	}

	for key, complaint := range complaints {
		if c.complaints[key] != complaint {
			c.log.Warn("bundle entry is not in force", "kind", key.Kind, "name", key.Name, "reason", complaint)
		}
	}
	c.complaints = complaints
	return policy, err
}

func (c *compiler) compileGuardrails(entries []*bundle.Entry, complaints map[bundle.Key]string) (guardrail.Set, error) {
	var set guardrail.Set
	var failures []error
	current := map[bundle.Key]compiled[*guardrail.Policy]{}
	for _, entry := range entries {
		last := c.guardrails[entry.Key]
		if !entry.Same(last.from) {
			if policy, err := entry.CompileGuardrail(); err == nil {
				last = compiled[*guardrail.Policy]{entry, policy}
			} else if complaints[entry.Key] = err.Error(); last.value == nil {
				failures, set = append(failures, err), append(set, guardrail.Unreadable(entry.Name))
			}
		}
		if last.value != nil {
			current[entry.Key] = last
			set = append(set, last.value)
		}
	}
	c.guardrails = current
	return set, errors.Join(failures...)
}

func (c *compiler) compileViews(b *bundle.Bundle, complaints map[bundle.Key]string) {
	current := map[bundle.Key]compiled[*View]{}
	c.lacksKey = false
	for entry, option := range bundle.All[bundle.Option](b) {
		if last := c.views[entry.Key]; entry.Same(last.from) {
			current[entry.Key] = last
			continue
		}
		if option.State == bundle.Unpublished {
			continue
		}
		pipeline, err := record.Compile(option.Source.Records(), option.Controls.Records, c.keys)
		if err != nil {
			complaints[entry.Key], c.lacksKey = fmt.Sprintf("it serves nothing: %v", err), true
			continue
		}
		current[entry.Key] = compiled[*View]{entry, &View{
			Alias: entry.Name, Topic: option.Source.Topic, Direction: option.Source.Direction, Pipeline: pipeline, Quota: option.Controls.Quota,
		}}
	}
	c.views = current
}

// grant adds a view, if there is one.
func (a *Application) grant(view *View) (ok bool) {
	switch {
	case view == nil:
		return true
	case view.Direction == bundle.Produce:
		return a.Writes.add(view)
	}
	return a.Reads.add(view)
}
