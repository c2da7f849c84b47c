// Package stream is the convention that names and sizes a stream's topics.
package stream

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/problem"
)

// The suffixes of a stream's topics. The last two exist only with validation.
const (
	In           = "in"
	Notification = "notification"
	Out          = "out"
	Invalid      = "invalid"
)

// Name identifies a stream. Qualifier may be empty.
type Name struct {
	Tenant, Integrator, Qualifier string
}

// ID is <tenant>/<integrator>[.<qualifier>].
func (n Name) ID() string { return n.Tenant + "/" + n.local() }

// Topic is ingest.<tenant>.<integrator>[.<qualifier>].<suffix>.
func (n Name) Topic(suffix string) string {
	return "ingest." + n.Tenant + "." + n.local() + "." + suffix
}

func (n Name) local() string {
	if n.Qualifier == "" {
		return n.Integrator
	}
	return n.Integrator + "." + n.Qualifier
}

// ParseID is the inverse of ID.
func ParseID(id string) (Name, error) {
	tenant, local, _ := strings.Cut(id, "/")
	integrator, qualifier, _ := strings.Cut(local, ".")
	name := Name{Tenant: tenant, Integrator: integrator, Qualifier: qualifier}
	if name.Check() != nil || name.ID() != id {
		return Name{}, fmt.Errorf("%q is not a stream's id: write <tenant>/<data_integrator>[.<qualifier>], each part in lowercase ASCII letters, digits, '-' and '_'", id)
	}
	return name, nil
}

// Check refuses a part that could not be told from its neighbours in a topic's name.
func (n Name) Check() error {
	problems := []error{problem.Under("tenant", CheckPart(n.Tenant)), problem.Under("data_integrator", CheckPart(n.Integrator))}
	if n.Qualifier != "" {
		problems = append(problems, problem.Under("qualifier", CheckPart(n.Qualifier)))
	}
	return errors.Join(problems...)
}

var partPattern = regexp.MustCompile(`^[a-z0-9_-]+$`)

// CheckPart checks a tenant's, an integrator's or a qualifier's characters.
func CheckPart(part string) error {
	if !partPattern.MatchString(part) {
		return fmt.Errorf("%q must be one or more lowercase ASCII letters, digits, '-' and '_'", part)
	}
	return nil
}
