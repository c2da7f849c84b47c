package bundle

import (
	"errors"

	"sluice.local/terraform-provider-sluice/internal/password"
)

// ApplicationUserPrefix begins the user names that the gateway checks itself.
const ApplicationUserPrefix = "app:"

// Application is someone who signs in at the gateway.
type Application struct {
	standalone
	Contact  string            `json:"contact,omitempty"`
	Verifier password.Verifier `json:"verifier"`
}

// Kind is application.
func (Application) Kind() Kind { return "application" }

func (a Application) validate(name string) error {
	return errors.Join(CheckName(name), a.Verifier.Validate())
}

func (a Application) admit(write) (Spec, error) { return a, nil }
