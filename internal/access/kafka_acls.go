package access

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/problem"
)

const (
	anyHost     = "*"
	clusterName = "kafka-cluster"
)

// acl is one ACL, less its principal.
type acl struct {
	permission kmsg.ACLPermissionType
	operation  kmsg.ACLOperation
	resource   kmsg.ACLResourceType
	pattern    kmsg.ACLResourcePatternType
	name, host string
}

type aclSet map[acl]bool

var aclResources = map[Resource]kmsg.ACLResourceType{
	Topic: kmsg.ACLResourceTypeTopic, Group: kmsg.ACLResourceTypeGroup,
	TransactionalID: kmsg.ACLResourceTypeTransactionalId, cluster: kmsg.ACLResourceTypeCluster,
}

// aclOperations has what each role adds to those that it implies. Kafka lets Describe follow from each.
var aclOperations = map[Resource]map[Role][]kmsg.ACLOperation{
	Topic: {
		Reader: {kmsg.ACLOperationRead},
		Writer: {kmsg.ACLOperationWrite},
		Manager: {
			kmsg.ACLOperationCreate, kmsg.ACLOperationDelete, kmsg.ACLOperationAlter,
			kmsg.ACLOperationDescribeConfigs, kmsg.ACLOperationAlterConfigs,
		},
	},
	Group:           {Reader: {kmsg.ACLOperationRead}, Manager: {kmsg.ACLOperationDelete}},
	TransactionalID: {Writer: {kmsg.ACLOperationWrite}},
	cluster:         {Reader: {kmsg.ACLOperationDescribeConfigs}},
}

// Describe implements BackEnd.
func (*Kafka) Describe(grants []Grant) ([]string, error) {
	acls, err := aclsFor(grants)
	return acls.lines(), err
}

func aclsFor(grants []Grant) (aclSet, error) {
	acls := aclSet{}
	for g := range newGrantSet(grants) {
		name, pattern := g.Name, kmsg.ACLResourcePatternTypeLiteral
		switch {
		case g.Resource == cluster:
			name = clusterName
		case g.Pattern != "":
			name, pattern = strings.TrimSuffix(g.Pattern, "*"), kmsg.ACLResourcePatternTypePrefixed
			if strings.ContainsAny(name, wildcards) {
				return nil, problem.At("grants", "Kafka's ACLs cannot express the pattern %q: they match only fixed text followed by one \"*\". Use such a prefix, or list the names", g.Pattern)
			}
		}
		for _, operation := range aclOperations[g.Resource][g.Role] {
			acls[acl{kmsg.ACLPermissionTypeAllow, operation, aclResources[g.Resource], pattern, name, anyHost}] = true
		}
	}
	return acls, nil
}

// grants is the inverse of aclsFor, for the ACLs that make up a whole role.
func (s aclSet) grants() []Grant {
	held := grantSet{}
	for a := range s {
		for resource, roles := range aclOperations {
			for role := range roles {
				g := Grant{a.target(resource), role}
				if needed, err := aclsFor([]Grant{g}); err == nil && needed[a] && len(needed.without(s)) == 0 {
					held[g] = true
				}
			}
		}
	}
	return held.sorted()
}

func (a acl) target(resource Resource) Target {
	switch {
	case resource == cluster:
		return Target{Resource: resource}
	case a.pattern == kmsg.ACLResourcePatternTypePrefixed:
		return Target{Resource: resource, Pattern: a.name + "*"}
	}
	return Target{Resource: resource, Name: a.name}
}

// String words an ACL for a reviewer, such as: allow read on topic "orders".
func (a acl) String() string {
	line := strings.ToLower(fmt.Sprintf("%s %s on %s", a.permission, a.operation, a.resource))
	if a.pattern != kmsg.ACLResourcePatternTypeLiteral {
		line += "s beginning"
	}
	line += " " + strconv.Quote(a.name)
	if a.host != anyHost {
		line += " from " + strconv.Quote(a.host)
	}
	return line
}

func (s aclSet) lines() (lines []string) {
	for a := range s {
		lines = append(lines, a.String())
	}
	slices.Sort(lines)
	return lines
}

func (s aclSet) without(other aclSet) (rest []acl) {
	for a := range s {
		if !other[a] {
			rest = append(rest, a)
		}
	}
	return rest
}
