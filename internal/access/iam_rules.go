package access

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	policyapi "github.com/IBM/platform-services-go-sdk/iampolicymanagementv1"
)

const (
	stringEquals = "stringEquals"
	stringMatch  = "stringMatch"
	serviceRole  = "crn:v1:bluemix:public:iam::::serviceRole:"
	// IAM's limit on the policies of one subject.
	maxPolicies = 1000
)

var (
	iamResources = map[Resource]string{Topic: "topic", Group: "group", TransactionalID: "txnid", cluster: "cluster"}
	iamRoles     = map[Role]string{Reader: "Reader", Writer: "Writer", Manager: "Manager"}
	// Each of IAM's roles includes those before it.
	iamRoleOrder = []Role{Reader, Writer, Manager}
)

// iamPolicy is one of IAM's policies. Where it has the shape that Sluice writes,
// grant is its target with its highest role; any other is only described.
type iamPolicy struct {
	id, subject string
	grant       Grant
	foreign     string
}

// WriteOnlyError is a topic, or a pattern of topics, that is granted for writing and not for reading.
type WriteOnlyError struct{ Topic string }

func (e *WriteOnlyError) Error() string {
	return fmt.Sprintf("IAM cannot express writing %q without reading it, since its Writer includes Reader", e.Topic)
}

// Describe implements BackEnd.
func (*IAM) Describe(grants []Grant) ([]string, error) {
	policies, err := policiesFor(grants)
	return linesOf(policies), err
}

// policiesFor returns one policy per target, since IAM refuses a second.
func policiesFor(grants []Grant) ([]iamPolicy, error) {
	if len(grants) == 0 {
		return nil, nil
	}
	// No client can connect without the cluster.
	set := newGrantSet(append([]Grant{{Target{Resource: cluster}, Reader}}, grants...))
	var policies []iamPolicy
	for _, g := range set.sorted() {
		if g.Resource == Topic && g.Role == Writer && !set[Grant{g.Target, Reader}] {
			return nil, &WriteOnlyError{cmp.Or(g.Name, g.Pattern)}
		}
		higher := iamRoleOrder[slices.Index(iamRoleOrder, g.Role)+1:]
		if !slices.ContainsFunc(higher, func(role Role) bool { return set[Grant{g.Target, role}] }) {
			policies = append(policies, iamPolicy{grant: g})
		}
	}
	if len(policies) > maxPolicies {
		return nil, fmt.Errorf("this comes to %d IAM policies, and a Service ID can have %d; use patterns, or several credentials", len(policies), maxPolicies)
	}
	return policies, nil
}

// grants is the inverse of policiesFor.
func (p iamPolicy) grants() []Grant {
	switch {
	case p.foreign != "":
		return nil
	case p.grant.Resource == Topic && p.grant.Role == Writer:
		return []Grant{p.grant, {p.grant.Target, Reader}}
	}
	return []Grant{p.grant}
}

// String words a policy for a reviewer, such as: allow Reader on topic "orders".
func (p iamPolicy) String() string {
	if p.foreign != "" {
		return p.foreign
	}
	line := fmt.Sprintf("allow %s on %s", iamRoles[p.grant.Role], p.grant.Resource)
	switch {
	case p.grant.Pattern != "":
		return fmt.Sprintf("%ss matching %q", line, p.grant.Pattern)
	case p.grant.Name != "":
		return fmt.Sprintf("%s %q", line, p.grant.Name)
	}
	return line
}

func linesOf(policies []iamPolicy) (lines []string) {
	for _, policy := range policies {
		lines = append(lines, policy.String())
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

type iamAttribute struct{ operator, value string }

// attributes selects a target. Leaving any of them out would widen the policy.
func (i *IAM) attributes(t Target) map[string]iamAttribute {
	attributes := map[string]iamAttribute{
		"accountId":       {stringEquals, i.account},
		"serviceName":     {stringEquals, "messagehub"},
		"serviceInstance": {stringEquals, i.instance},
		"resourceType":    {stringEquals, iamResources[t.Resource]},
	}
	switch {
	case t.Pattern != "":
		attributes["resource"] = iamAttribute{stringMatch, t.Pattern}
	case t.Resource != cluster:
		attributes["resource"] = iamAttribute{stringEquals, t.Name}
	}
	return attributes
}

func (i *IAM) policyBody(principal string, g Grant) *policyapi.CreateV2PolicyOptions {
	body := &policyapi.CreateV2PolicyOptions{
		Type:        new("access"),
		Description: new("Managed by Sluice"),
		Subject:     &policyapi.V2PolicySubject{Attributes: []policyapi.V2PolicySubjectAttribute{{Key: new("iam_id"), Operator: new(stringEquals), Value: principal}}},
		Control:     &policyapi.Control{Grant: &policyapi.Grant{Roles: []policyapi.Roles{{RoleID: new(serviceRole + iamRoles[g.Role])}}}},
		Resource:    &policyapi.V2PolicyResource{},
	}
	for key, a := range i.attributes(g.Target) {
		body.Resource.Attributes = append(body.Resource.Attributes, policyapi.V2PolicyResourceAttribute{Key: &key, Operator: &a.operator, Value: a.value})
	}
	return body
}

// parsePolicy takes nothing for granted about the order of attributes and roles.
func (i *IAM) parsePolicy(listed policyapi.V2PolicyTemplateMetaData) iamPolicy {
	policy := iamPolicy{id: textOf(listed.ID)}
	if listed.Subject != nil {
		for _, a := range listed.Subject.Attributes {
			if textOf(a.Key) == "iam_id" {
				policy.subject = fmt.Sprint(a.Value)
			}
		}
	}
	attributes, conditional := map[string]iamAttribute{}, listed.Rule != nil
	if listed.Resource != nil {
		conditional = conditional || len(listed.Resource.Tags) > 0
		for _, a := range listed.Resource.Attributes {
			attributes[textOf(a.Key)] = iamAttribute{cmp.Or(textOf(a.Operator), stringEquals), fmt.Sprint(a.Value)}
		}
	}
	var roles []string
	if control, ok := listed.Control.(*policyapi.ControlResponse); ok && control.Grant != nil {
		for _, role := range control.Grant.Roles {
			roles = append(roles, strings.TrimPrefix(textOf(role.RoleID), serviceRole))
		}
	}

	policy.grant = Grant{i.targetOf(attributes), highestRole(roles)}
	if conditional || policy.grant.Resource == "" || policy.grant.Role == "" {
		policy.foreign = describeForeign(policy.id, roles, attributes, conditional)
	}
	return policy
}

// targetOf is the inverse of attributes, or the zero Target.
func (i *IAM) targetOf(attributes map[string]iamAttribute) Target {
	name := attributes["resource"].value
	for resource := range iamResources {
		for _, t := range []Target{{Resource: resource, Name: name}, {Resource: resource, Pattern: name}} {
			if maps.Equal(i.attributes(t), attributes) {
				return t
			}
		}
	}
	return Target{}
}

// highestRole is empty unless all of the roles are Reader, Writer or Manager.
func highestRole(names []string) (highest Role) {
	known := 0
	for _, role := range iamRoleOrder {
		if slices.Contains(names, iamRoles[role]) {
			highest, known = role, known+1
		}
	}
	if known < len(names) {
		return ""
	}
	return highest
}

func describeForeign(id string, roles []string, attributes map[string]iamAttribute, conditional bool) string {
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		terms = append(terms, fmt.Sprintf("%s %s %q", key, attributes[key].operator, attributes[key].value))
	}
	if conditional {
		terms = append(terms, "further conditions hold")
	}
	return fmt.Sprintf("allow %s where %s (policy %s)", strings.Join(slices.Sorted(slices.Values(roles)), ", "), strings.Join(terms, " and "), id)
}
