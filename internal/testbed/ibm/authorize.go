package ibm

import (
	"regexp"
	"slices"
	"strings"
)

// Need is a role on one of Event Streams' resources, in IAM's words.
type Need struct{ Role, ResourceType, Resource string }

func (n Need) attributes(account, instance string) map[string]string {
	return map[string]string{"accountId": account, "serviceName": "messagehub", "serviceInstance": instance, "resourceType": n.ResourceType, "resource": n.Resource}
}

const serviceRoleCRN = "crn:v1:bluemix:public:iam::::serviceRole:"

// Each role includes those before it.
var serviceRoles = []string{"Reader", "Writer", "Manager"}

// Allows reports whether an API key signs in, and has Reader on the cluster and all of the needs.
func (c *Cloud) Allows(key string, needs ...Need) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	live := c.liveKey(key)
	unmet := func(need Need) bool {
		return find(c.policies, func(p *policy) bool { return p.State == active && p.iamID() == live.IAMID && c.meets(p, need) }) == nil
	}
	return live != nil && !slices.ContainsFunc(append([]Need{{Role: "Reader", ResourceType: "cluster"}}, needs...), unmet)
}

// meets follows IAM: an attribute that a policy leaves out restricts nothing.
func (c *Cloud) meets(p *policy, need Need) bool {
	request := need.attributes(c.AccountID, c.EventStreams)
	request["serviceType"] = "service"
	for _, a := range p.Resource.Attributes {
		if a.Operator == "stringMatch" && !Matches(a.Value, request[a.Key]) || a.Operator != "stringMatch" && a.Value != request[a.Key] {
			return false
		}
	}
	return slices.ContainsFunc(p.Control.Grant.Roles, func(r policyRole) bool {
		return slices.Index(serviceRoles, strings.TrimPrefix(r.ID, serviceRoleCRN)) >= slices.Index(serviceRoles, need.Role)
	})
}

var wildcards = strings.NewReplacer(`\{\{\*\}\}`, `\*`, `\{\{\?\}\}`, `\?`, `\*`, `.*`, `\?`, `.`)

// Matches is IAM's stringMatch.
func Matches(pattern, text string) bool {
	return regexp.MustCompile(`(?s)^` + wildcards.Replace(regexp.QuoteMeta(pattern)) + `$`).MatchString(text)
}
