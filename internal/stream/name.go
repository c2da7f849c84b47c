// Package stream is the convention that names and sizes a stream's topics.
package stream

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/problem"
)

// The suffixes of a stream's topics. The last two exist only with validation.
const (
	In           = "in"
	Notification = "notification"
	Out          = "out"
	Invalid      = "invalid"
)

// Suffixes lists a stream's topics.
func Suffixes(validation bool) []string {
	if validation {
		return []string{In, Notification, Out, Invalid}
	}
	return []string{In, Notification}
}

// CarriesData reports whether a topic has the stream's partitions. The others have one.
func CarriesData(suffix string) bool { return suffix == In || suffix == Out }

// NeedsValidation reports whether a topic exists only with validation.
func NeedsValidation(suffix string) bool { return suffix == Out || suffix == Invalid }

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

// ParseTopic is the inverse of Topic.
func ParseTopic(topic string) (name Name, suffix string, err error) {
	if parts := strings.Split(topic, "."); len(parts) >= 4 {
		last := len(parts) - 1
		name, suffix = Name{Tenant: parts[1], Integrator: parts[2], Qualifier: strings.Join(parts[3:last], ".")}, parts[last]
	}
	if name.Check() != nil || CheckSuffix(suffix) != nil || name.Topic(suffix) != topic {
		return Name{}, "", fmt.Errorf("%q is not a stream's topic: those are ingest.<tenant>.<data_integrator>[.<qualifier>].<in, notification, out or invalid>", topic)
	}
	return name, suffix, nil
}

// CheckSuffix refuses a suffix that no stream has.
func CheckSuffix(suffix string) error {
	if all := Suffixes(true); !slices.Contains(all, suffix) {
		return fmt.Errorf("%q is not a stream's suffix: use one of %s", suffix, strings.Join(all, ", "))
	}
	return nil
}

// Check refuses a part that could not be told from its neighbours in a topic's
// name, and parts that are too long for one.
func (n Name) Check() error {
	problems := []error{problem.Under("tenant", CheckPart(n.Tenant)), problem.Under("data_integrator", CheckPart(n.Integrator))}
	if n.Qualifier != "" {
		problems = append(problems, problem.Under("qualifier", CheckPart(n.Qualifier)))
	}
	if excess := len(n.Topic(Notification)) - kafka.MaxTopicName; excess > 0 {
		problems = append(problems, fmt.Errorf("%q is longer than the %d characters that Kafka allows; shorten the tenant, data_integrator or qualifier by %d", n.Topic(Notification), kafka.MaxTopicName, excess))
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
