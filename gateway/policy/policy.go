// Package policy compiles the bundle into what the gateway looks up on each
// request, and keeps that current.
package policy

import (
	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/internal/password"
)

// Policy is one compiled bundle. It is never changed, only replaced.
type Policy struct {
	BundleID   string
	Revision   int64
	Guardrails guardrail.Set
	// Outdated is set while revocations cannot be seen. The guardrails stay, and subscribers are not served.
	Outdated error

	applications map[string]*Application
	// byIdentity is nil for an identity that two applications declare.
	byIdentity map[bundle.Identity]*Application
}

// Application returns the application with that name, or nil.
func (p *Policy) Application(name string) *Application { return p.applications[name] }

// ApplicationOf returns the application that declares a token's or a certificate's identity, or nil.
func (p *Policy) ApplicationOf(identity bundle.Identity) *Application { return p.byIdentity[identity] }

// Application is a subscriber and all that it may see.
type Application struct {
	Name     string
	UID      string
	Verifier *password.Verifier // nil if it has no password

	Reads, Writes Views
}
