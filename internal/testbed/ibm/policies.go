package ibm

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"
)

const (
	active  = "active"
	deleted = "deleted"
)

type attribute struct {
	Key      string `json:"key"`
	Operator string `json:"operator"`
	Value    string `json:"value"`
}

type attributes struct {
	Attributes []attribute `json:"attributes"`
}

func (a attributes) get(key string) string {
	for _, one := range a.Attributes {
		if one.Key == key {
			return one.Value
		}
	}
	return ""
}

func (a attributes) sorted() []attribute {
	return slices.SortedFunc(slices.Values(a.Attributes), func(x, y attribute) int { return cmp.Compare(x.Key, y.Key) })
}

type policyRole struct {
	ID string `json:"role_id"`
}

type policyBody struct {
	Type        string     `json:"type"`
	Description string     `json:"description,omitempty"`
	Subject     attributes `json:"subject"`
	Resource    attributes `json:"resource"`
	Control     struct {
		Grant struct {
			Roles []policyRole `json:"roles"`
		} `json:"grant"`
	} `json:"control"`
}

func (b policyBody) iamID() string { return b.Subject.get("iam_id") }

type policy struct {
	policyBody
	ID    string `json:"id"`
	State string `json:"state"`
	// revision is in the ETag. A policy that is touched changes again just after its next read.
	revision int
	touched  bool
	lag
}

func (p *policy) etag() string {
	return fmt.Sprintf("%d-%s", p.revision, strings.ReplaceAll(p.ID, "-", ""))
}

func (p *policy) shuffled() policy {
	shown := *p
	shown.Resource.Attributes, shown.Control.Grant.Roles = shuffled(p.Resource.Attributes), shuffled(p.Control.Grant.Roles)
	return shown
}

func (p *policy) reply(status int) reply { return reply{status, p.shuffled(), p.etag()} }

// StaleNextETags makes the next ETag that is read of each policy a stale one.
func (c *Cloud) StaleNextETags() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.policies {
		p.touched = true
	}
}

func (c *Cloud) servePolicies() {
	c.handleSignedIn(CreatePolicy, withBody(c.createPolicy))
	c.handleSignedIn(ListPolicies, c.listPolicies)
	c.handleSignedIn("GET /v2/policies/{id}", c.onPolicy(func(_ *http.Request, p *policy) reply {
		if !p.shows() {
			return notFound("policy")
		}
		read := p.reply(http.StatusOK)
		if p.touched {
			p.revision, p.touched = p.revision+1, false
		}
		return read
	}))
	c.handleSignedIn(ReplacePolicy, withBody(func(r *http.Request, body policyBody) reply {
		return c.onPolicy(func(r *http.Request, p *policy) reply { return c.replacePolicy(r, p, body) })(r)
	}))
	c.handleSignedIn(DeletePolicy, c.onPolicy(func(_ *http.Request, p *policy) reply {
		if p.State == deleted {
			return invalid("the policy is already deleted")
		}
		p.State = deleted
		return reply{status: http.StatusNoContent}
	}))
}

func (c *Cloud) onPolicy(serve func(*http.Request, *policy) reply) func(*http.Request) reply {
	return func(r *http.Request) reply {
		if p := find(c.policies, func(p *policy) bool { return p.ID == r.PathValue("id") }); p != nil {
			return serve(r, p)
		}
		return refuse(http.StatusNotFound, "policy_not_found", "no such policy")
	}
}

// refusal checks a body that is to become the policy self, or a new one.
func (c *Cloud) refusal(body policyBody, self *policy) (reply, bool) {
	malformed := func(a attribute) bool {
		return a.Value == "" || len(a.Value) > 1000 || a.Operator != "stringEquals" && a.Operator != "stringMatch"
	}
	unknownRole := func(r policyRole) bool { return !strings.HasPrefix(r.ID, "crn:v1:bluemix:public:iam::::") }
	switch {
	case body.Type != "access" || !c.hasIdentity(body.iamID()):
		return invalid("the type or the subject's iam_id is wrong"), true
	case body.Resource.get("accountId") != c.AccountID || body.Resource.get("serviceName")+body.Resource.get("serviceType") == "":
		return invalid("the resource needs accountId, and serviceName or serviceType"), true
	case slices.ContainsFunc(body.Resource.Attributes, malformed):
		return invalid("an attribute has a bad operator or value"), true
	case len(body.Control.Grant.Roles) == 0 || slices.ContainsFunc(body.Control.Grant.Roles, unknownRole):
		return invalid("a role is missing or unknown"), true
	}
	twin := find(c.policies, func(p *policy) bool {
		return p != self && p.State == active && p.iamID() == body.iamID() && slices.Equal(p.Resource.sorted(), body.Resource.sorted())
	})
	if twin == nil {
		return reply{}, false
	}
	details := object{"conflicts_with": object{"etag": twin.etag(), "policy": twin.shuffled()}}
	return reply{status: http.StatusConflict, body: object{"errors": []object{{"code": "policy_conflict_error", "message": "the policy exists", "details": details}}}}, true
}

func (c *Cloud) createPolicy(_ *http.Request, body policyBody) reply {
	if refusal, refused := c.refusal(body, nil); refused {
		return refusal
	}
	p := &policy{policyBody: body, ID: uuid.NewString(), State: active, revision: 1, lag: lag(c.quirks.Lag)}
	c.policies = append(c.policies, p)
	return p.reply(http.StatusCreated)
}

func (c *Cloud) replacePolicy(r *http.Request, p *policy, body policyBody) reply {
	if r.Header.Get("If-Match") != p.etag() || p.State == deleted {
		// Which of the two IAM answers is not documented.
		return refuse([]int{http.StatusConflict, http.StatusPreconditionFailed}[p.revision%2], "stale_etag", "the policy has changed")
	}
	if refusal, refused := c.refusal(body, p); refused {
		return refusal
	}
	p.policyBody, p.revision = body, p.revision+1
	return p.reply(http.StatusOK)
}

func (c *Cloud) listPolicies(r *http.Request) reply {
	iamID, state := r.FormValue("iam_id"), r.FormValue("state")
	var matching []policy
	for _, p := range c.policies {
		if (iamID == "" || p.iamID() == iamID) && (state == "" || p.State == state) && p.shows() {
			matching = append(matching, p.shuffled())
		}
	}
	part, next, ok := page(c, matching, r.FormValue("start"), r.FormValue("limit"), 50)
	if !ok || r.FormValue("account_id") != c.AccountID {
		return invalid("account_id or limit is wrong")
	}
	body := object{"policies": part}
	if next != "" {
		body["next"] = object{"start": next}
	}
	return reply{status: http.StatusOK, body: body}
}
