// Package access manages credentials and what they may do.
//
// A Policy comes to Grants, which say what is allowed in terms of no back end.
// Kafka keeps them as SCRAM users and ACLs, and IAM as Service IDs and policies.
// A back end refuses a grant that it cannot express exactly.
package access

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/problem"
)

// Resource is a kind of thing that can be granted.
type Resource string

// The kinds of resource. Only a preset grants the cluster.
const (
	Topic           Resource = "topic"
	Group           Resource = "group"
	TransactionalID Resource = "transactional_id"
	cluster         Resource = "cluster"
)

// Role is what a grant allows.
type Role string

// The roles. A Writer does not read; a Manager does all that the others do.
const (
	Reader  Role = "reader"
	Writer  Role = "writer"
	Manager Role = "manager"
)

// rolesOf lists the roles that mean something on a resource, from the least.
var rolesOf = map[Resource][]Role{
	Topic:           {Reader, Writer, Manager},
	Group:           {Reader, Manager},
	TransactionalID: {Writer},
}

// Target is one resource by Name, or all that match Pattern, in which "*" is
// any run of characters and "?" is one.
type Target struct {
	Resource      Resource
	Name, Pattern string
}

// Grant allows a role on a target.
type Grant struct {
	Target
	Role Role
}

const wildcards = "*?"

// Braces are left out because IAM reads {{*}} as an escape.
var idCharacters = regexp.MustCompile(`^[ -z|~]{1,249}$`)

// Check refuses a grant that is malformed or reaches a reserved name.
func (g Grant) Check() error {
	roles, known := rolesOf[g.Resource]
	switch {
	case !known:
		return problem.At("resource_type", "%q is not a kind of resource; use topic, group or transactional_id", g.Resource)
	case !slices.Contains(roles, g.Role):
		return problem.At("role", "%q is not a role on a %s; use one of %q", g.Role, g.Resource, roles)
	case (g.Name == "") == (g.Pattern == ""):
		return errors.New("give exactly one of name and pattern")
	case g.Name != "":
		return problem.Under("name", g.checkName())
	}
	return problem.Under("pattern", g.checkPattern())
}

func (t Target) checkName() error {
	switch {
	case strings.ContainsAny(t.Name, wildcards):
		return fmt.Errorf("%q has a wildcard; give it as a pattern", t.Name)
	case t.Resource == Topic:
		return kafka.CheckTopicName(t.Name)
	case strings.HasPrefix(t.Name, kafka.ReservedPrefix):
		return fmt.Errorf("%q is reserved, as are all names that begin with %s; choose another", t.Name, kafka.ReservedPrefix)
	}
	return checkIDCharacters(t.Name)
}

func (t Target) checkPattern() error {
	if !strings.ContainsAny(t.Pattern, wildcards) {
		return fmt.Errorf("%q has no wildcard; give it as a name", t.Pattern)
	}
	reserved := []string{kafka.ReservedPrefix}
	if t.Resource == Topic {
		if kafka.CheckTopicSyntax(strings.NewReplacer("*", "x", "?", "x").Replace(t.Pattern)) != nil {
			return fmt.Errorf("%q can match no topic: use ASCII letters, digits, '.', '_', '-' and the wildcards '*' and '?'; it is not a regular expression", t.Pattern)
		}
		// Kafka takes "." for "_", and keeps its own topics under "__".
		reserved = append(reserved, "."+kafka.ReservedPrefix[1:], "__")
	}
	for _, prefix := range reserved {
		if canBegin(t.Pattern, prefix) {
			return fmt.Errorf("%q also covers the reserved names that begin with %s; begin it with more fixed text", t.Pattern, prefix)
		}
	}
	return checkIDCharacters(t.Pattern)
}

func checkIDCharacters(id string) error {
	if !idCharacters.MatchString(id) {
		return fmt.Errorf("%q must be at most 249 printable ASCII characters, without braces", id)
	}
	return nil
}

// canBegin reports whether the pattern matches any name that has the prefix.
func canBegin(pattern, prefix string) bool {
	for i := range len(prefix) {
		switch {
		case i == len(pattern):
			return false
		case pattern[i] == '*':
			return true
		case pattern[i] != '?' && pattern[i] != prefix[i]:
			return false
		}
	}
	return true
}

// implied returns the grant with those that it includes.
func (g Grant) implied() []Grant {
	if g.Role != Manager {
		return []Grant{g}
	}
	var grants []Grant
	for _, role := range rolesOf[g.Resource] {
		grants = append(grants, Grant{g.Target, role})
	}
	return grants
}

type grantSet map[Grant]bool

func newGrantSet(grants []Grant) grantSet {
	set := grantSet{}
	for _, g := range grants {
		for _, one := range g.implied() {
			set[one] = true
		}
	}
	return set
}

func (s grantSet) hasAll(grants []Grant) bool {
	return !slices.ContainsFunc(grants, func(g Grant) bool { return !s[g] })
}
