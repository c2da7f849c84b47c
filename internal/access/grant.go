// Package access manages credentials and what they may do.
//
// A Grant says what is allowed in terms that any back end can express. Kafka
// turns grants into ACLs, and credentials into SCRAM users.
package access

import (
	"fmt"
	"regexp"

	"sluice.local/terraform-provider-sluice/internal/stream"
)

// Resource is a kind of thing that can be granted.
type Resource int

// The kinds of resource.
const (
	Topic Resource = iota
	Group
	TransactionalID
)

// Role is what a grant allows.
type Role int

// The roles.
const (
	Reader Role = iota
	Writer
)

// Grant allows a role on one resource, or on all whose names have a prefix.
type Grant struct {
	Resource Resource
	Name     string
	Prefix   bool
	Role     Role
}

// A name cannot hold the "." that ends its prefix, so clinic-1 gets nothing of
// clinic-10's. Nor can it begin like the names that Sluice reserves.
var credentialPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// CheckCredentialName refuses a name whose prefix could cover another's.
func CheckCredentialName(name string) error {
	if !credentialPattern.MatchString(name) {
		return fmt.Errorf("%q is not a credential's name: use up to 64 lowercase ASCII letters, digits, '-' and '_', beginning with a letter or digit", name)
	}
	return nil
}

// Consumer reads a stream, in groups whose ids begin with "<credential>.".
func Consumer(credential string, s stream.Name) []Grant {
	return []Grant{
		{Resource: Topic, Name: s.Topic(stream.In), Role: Reader},
		{Resource: Topic, Name: s.Topic(stream.Notification), Role: Reader},
		{Resource: Group, Name: credential + ".", Prefix: true, Role: Reader},
	}
}

// Integrator is a Consumer that also writes the stream's input, in transactions if it likes.
func Integrator(credential string, s stream.Name) []Grant {
	return append(Consumer(credential, s),
		Grant{Resource: Topic, Name: s.Topic(stream.In), Role: Writer},
		Grant{Resource: TransactionalID, Name: credential + ".", Prefix: true, Role: Writer},
	)
}
