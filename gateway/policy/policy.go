// Package policy compiles the bundle into what the gateway looks up on each
// request, and keeps that current.
package policy

import (
	"iter"
	"maps"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/internal/password"
	"sluice.local/terraform-provider-sluice/internal/record"
)

// Policy is one compiled bundle. It is never changed, only replaced.
type Policy struct {
	BundleID   string
	Guardrails guardrail.Set
	// Outdated is set while revocations cannot be seen. The guardrails stay, and subscribers are not served.
	Outdated error

	applications map[string]*Application
}

// Application returns the application with that name, or nil.
func (p *Policy) Application(name string) *Application { return p.applications[name] }

// Application is a subscriber and all that it may see.
type Application struct {
	Name     string
	UID      string
	Verifier password.Verifier

	byAlias, byTopic map[string]*View
}

// View is one topic as an option shows it.
type View struct {
	Alias    string
	Topic    string
	Pipeline *record.Pipeline
	Quota    *bundle.Quota
}

// ByAlias returns the view with that alias, or nil.
func (a *Application) ByAlias(alias string) *View { return a.byAlias[alias] }

// ByTopic returns the view of that real topic, or nil.
func (a *Application) ByTopic(topic string) *View { return a.byTopic[topic] }

// Views yields all views, in no order.
func (a *Application) Views() iter.Seq[*View] { return maps.Values(a.byAlias) }
