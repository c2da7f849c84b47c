package access

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/IBM/go-sdk-core/v5/core"
	policyapi "github.com/IBM/platform-services-go-sdk/iampolicymanagementv1"

	"sluice.local/terraform-provider-sluice/internal/ibm"
)

const deletedState = "deleted"

// listPolicies returns the live access policies of one principal, or of all.
func (i *IAM) listPolicies(ctx context.Context, principal *string) ([]iamPolicy, error) {
	options := &policyapi.ListV2PoliciesOptions{AccountID: &i.account, IamID: principal, Type: new("access"), State: new("active"), Limit: new(int64(iamPageSize))}
	var policies []iamPolicy
	// The SDK's pager would drop the status of a failure.
	for {
		page, response, err := i.policies.ListV2PoliciesWithContext(ctx, options)
		if err != nil {
			return nil, ibm.Failure("listing access policies", response, err)
		}
		for _, listed := range page.Policies {
			if policy := i.parsePolicy(listed); textOf(listed.State) != deletedState && (principal == nil || policy.subject == *principal) {
				policies = append(policies, policy)
			}
		}
		if page.Next == nil || textOf(page.Next.Start) == "" {
			return policies, nil
		}
		options.Start = page.Next.Start
	}
}

// CreatePolicy implements BackEnd.
func (i *IAM) CreatePolicy(ctx context.Context, id Identity, grants []Grant, saved func(Identity)) error {
	wanted, err := policiesFor(grants)
	if err != nil {
		return err
	}
	release, err := i.newPolicies.take(id.Name)
	if err != nil {
		return err
	}
	defer release()
	id, err = i.grantee(ctx, id)
	if err != nil {
		return err
	}
	if current, err := i.listPolicies(ctx, &id.Principal); err != nil || len(current) > 0 {
		return cmp.Or(err, ErrExists)
	}
	saved(id)
	return i.change(ctx, id, nil, wanted)
}

// SetPolicy implements BackEnd.
func (i *IAM) SetPolicy(ctx context.Context, id Identity, grants []Grant) error {
	wanted, err := policiesFor(grants)
	if err := cmp.Or(err, i.checkPrincipal(id)); err != nil {
		return err
	}
	current, err := i.listPolicies(ctx, &id.Principal)
	if err != nil {
		return err
	}
	return i.change(ctx, id, current, wanted)
}

func (i *IAM) change(ctx context.Context, id Identity, current, wanted []iamPolicy) error {
	kept := map[string]string{} // each policy's line, by its id
	for _, policy := range wanted {
		policyID, err := i.ensure(ctx, id, policy, current)
		if err != nil {
			return err
		}
		kept[policyID] = policy.String()
	}
	return ibm.Await(ctx, "the policies of "+id.Name, func() (bool, error) {
		listed, err := i.listPolicies(ctx, &id.Principal)
		surplus := slices.DeleteFunc(slices.Clone(listed), func(p iamPolicy) bool { return kept[p.id] != "" })
		stale := slices.ContainsFunc(listed, func(p iamPolicy) bool { return kept[p.id] != "" && kept[p.id] != p.String() })
		if err != nil || stale || len(listed)-len(surplus) < len(kept) {
			return false, err
		}
		for _, policy := range surplus {
			if err := i.deletePolicy(ctx, policy); err != nil {
				return false, err
			}
		}
		return len(surplus) == 0, nil
	})
}

// ensure returns the id of a policy that is as wanted. A repeated creation is
// harmless: IAM answers 409 with the policy that has the target, which is then set right in place.
func (i *IAM) ensure(ctx context.Context, id Identity, wanted iamPolicy, current []iamPolicy) (string, error) {
	if at := slices.IndexFunc(current, func(p iamPolicy) bool { return p.String() == wanted.String() }); at >= 0 {
		return current[at].id, nil
	}
	action := "writing the policy of " + id.Name + " to " + wanted.String()
	body := i.policyBody(id.Principal, wanted.grant)
	var policyID string
	err := ibm.Await(ctx, "the policy of "+id.Name+" to "+wanted.String(), func() (bool, error) {
		created, response, err := i.policies.CreateV2PolicyWithContext(ctx, body)
		if err == nil {
			policyID = *created.ID
			return true, nil
		}
		if policyID = conflictingPolicy(response); policyID == "" {
			return false, ibm.Failure(action, response, err)
		}
		return i.replace(ctx, action, policyID, body)
	})
	return policyID, err
}

// conflictingPolicy reads the body of a 409 itself, since the SDK's type for it is wrong.
func conflictingPolicy(response *core.DetailedResponse) string {
	if response == nil || response.StatusCode != http.StatusConflict {
		return ""
	}
	var body struct {
		Errors []struct {
			Details struct {
				ConflictsWith struct{ Policy struct{ ID string } } `json:"conflicts_with"`
			}
		}
	}
	encoded, err := json.Marshal(response.Result)
	if err != nil || json.Unmarshal(encoded, &body) != nil || len(body.Errors) == 0 {
		return ""
	}
	return body.Errors[0].Details.ConflictsWith.Policy.ID
}

// replace reports false if the policy changed or went meanwhile.
func (i *IAM) replace(ctx context.Context, action, policyID string, body *policyapi.CreateV2PolicyOptions) (bool, error) {
	existing, response, err := i.policies.GetV2PolicyWithContext(ctx, &policyapi.GetV2PolicyOptions{ID: &policyID})
	if err != nil || textOf(existing.State) == deletedState {
		return false, ibm.Failure(action, response, err)
	}
	_, response, err = i.policies.ReplaceV2PolicyWithContext(ctx, &policyapi.ReplaceV2PolicyOptions{
		ID: &policyID, IfMatch: new(response.Headers.Get("ETag")),
		Type: body.Type, Description: body.Description, Subject: body.Subject, Control: body.Control, Resource: body.Resource,
	})
	if err = ibm.Failure(action, response, err); ibm.HasStatus(err, http.StatusConflict, http.StatusPreconditionFailed) {
		return false, nil
	}
	return err == nil, err
}

func (i *IAM) deletePolicy(ctx context.Context, policy iamPolicy) error {
	response, err := i.policies.DeleteV2PolicyWithContext(ctx, &policyapi.DeleteV2PolicyOptions{ID: &policy.id})
	failure := ibm.UnlessGone(ibm.Failure("deleting the policy to "+policy.String(), response, err))
	if failure == nil {
		return nil
	}
	// IAM does not document its answer to a second deletion.
	if existing, _, err := i.policies.GetV2PolicyWithContext(ctx, &policyapi.GetV2PolicyOptions{ID: &policy.id}); err == nil && textOf(existing.State) == deletedState {
		return nil
	}
	return failure
}
