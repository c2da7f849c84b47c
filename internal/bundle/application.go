package bundle

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/password"
	"sluice.local/terraform-provider-sluice/internal/problem"
)

// ApplicationUserPrefix begins the user names that the gateway checks itself.
const ApplicationUserPrefix = "app:"

// Application is someone who signs in at the gateway, in any of the ways that it declares.
type Application struct {
	standalone
	Contact     string             `json:"contact,omitempty"`
	Verifier    *password.Verifier `json:"verifier,omitzero"`
	OAuth       *Subject           `json:"oauth,omitzero"`
	Certificate *Subject           `json:"certificate,omitzero"`
}

// Subject is who an issuer says that someone is.
type Subject struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
}

// Proof is what vouches for a Subject, and the attribute that declares it.
type Proof string

// The proofs.
const (
	ByToken       Proof = "oauth"
	ByCertificate Proof = "certificate"
)

// Identity belongs to at most one application.
type Identity struct {
	Proof Proof
	Subject
}

// Kind is application.
func (Application) Kind() Kind { return "application" }

// Identities lists the ways other than a password in which the application signs in.
func (a Application) Identities() (identities []Identity) {
	if a.OAuth != nil {
		identities = append(identities, Identity{ByToken, *a.OAuth})
	}
	if a.Certificate != nil {
		identities = append(identities, Identity{ByCertificate, *a.Certificate})
	}
	return identities
}

func (a Application) validate(name string) error {
	problems := []error{CheckName(name)}
	if a.Verifier != nil {
		problems = append(problems, a.Verifier.Validate())
	}
	for _, identity := range a.Identities() {
		problems = append(problems, identity.check("issuer", identity.Issuer), identity.check("subject", identity.Subject.Subject))
	}
	return errors.Join(problems...)
}

// distinguishedName is RFC 2253's form, the only one that a certificate is compared in.
var distinguishedName = regexp.MustCompile(`^[A-Z0-9.]+=(?:\\.|[^\\,+ ])(?:\\.|[^\\,+])*(?:[,+][A-Z0-9.]+=(?:\\.|[^\\,+])+)*$`)

func (i Identity) check(field, value string) error {
	path := string(i.Proof) + "." + field
	switch {
	case value == "" || value != strings.TrimSpace(value):
		return problem.At(path, "must not be empty, or have space around it")
	case i.Proof == ByCertificate && !distinguishedName.MatchString(value):
		return problem.At(path, "%q must be written like CN=billing,O=Acme, as in: openssl x509 -noout -%s -nameopt RFC2253", value, field)
	}
	return nil
}

func (a Application) admit(w write) (Spec, error) {
	prior, _ := w.prior.(Application)
	for _, identity := range a.Identities() {
		if slices.Contains(prior.Identities(), identity) {
			continue
		}
		for entry, other := range All[Application](w.bundle) {
			if slices.Contains(other.Identities(), identity) {
				return nil, unmet(string(identity.Proof), "%s already signs in with this issuer and subject", entry.Key)
			}
		}
	}
	return a, nil
}
