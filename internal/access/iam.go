package access

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/IBM/platform-services-go-sdk/iamidentityv1"
	"github.com/IBM/platform-services-go-sdk/iampolicymanagementv1"
	"golang.org/x/sync/errgroup"

	"sluice.local/terraform-provider-sluice/internal/ibm"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/password"
)

const (
	iamPageSize    = 100
	shortestAPIKey = 32
)

// IAM keeps credentials as Service IDs with an API key, and their grants as
// policies on one Event Streams instance.
type IAM struct {
	identities        *iamidentityv1.IamIdentityV1
	policies          *iampolicymanagementv1.IamPolicyManagementV1
	account, instance string
	// The identities that the provider signs in with, and the names of those that are Service IDs.
	ownPrincipals, ownNames []string

	newServiceIDs, newPolicies claims
}

// NewIAM returns the back end. kafkaKey is the API key of the provider's Kafka connection, if it has one.
func NewIAM(ctx context.Context, config ibm.Config, session *ibm.Session, kafkaKey string) (*IAM, error) {
	identities, identitiesErr := iamidentityv1.NewIamIdentityV1(&iamidentityv1.IamIdentityV1Options{URL: config.IAMURL, Authenticator: session})
	policies, policiesErr := iampolicymanagementv1.NewIamPolicyManagementV1(&iampolicymanagementv1.IamPolicyManagementV1Options{URL: config.IAMURL, Authenticator: session})
	if err := cmp.Or(identitiesErr, policiesErr); err != nil {
		return nil, err
	}
	identities.Service.Client, policies.Service.Client = session.HTTP, session.HTTP
	i := &IAM{identities: identities, policies: policies, account: session.AccountID, instance: config.EventStreams, ownPrincipals: []string{session.IAMID}}

	if kafkaKey != "" && kafkaKey != config.APIKey {
		other, err := ibm.SignIn(config.TokenURL, kafkaKey)
		if err != nil {
			return nil, fmt.Errorf("signing in with the API key of the Kafka connection: %w", err)
		}
		i.ownPrincipals = append(i.ownPrincipals, other.IAMID)
	}
	for _, principal := range i.ownPrincipals {
		if !strings.HasPrefix(principal, serviceIDPrincipal) {
			continue
		}
		// The name only brings the refusal forward to the plan; every write checks the principal.
		switch own, err := i.getServiceID(ctx, principal); {
		case err == nil:
			i.ownNames = append(i.ownNames, *own.Name)
		case !ibm.HasStatus(err, http.StatusForbidden, http.StatusNotFound):
			return nil, err
		}
	}
	return i, nil
}

// SignIn implements BackEnd.
func (*IAM) SignIn(string) (mechanism, username string) { return kafka.Plain, "token" }

// CheckName implements BackEnd.
func (i *IAM) CheckName(name string) error { return checkName(name, i.ownNames) }

// CheckPassword implements BackEnd.
func (*IAM) CheckPassword(secret string) error { return password.CheckGiven(secret, shortestAPIKey) }

// CheckImport implements BackEnd. Every API key signs in alike.
func (*IAM) CheckImport(Credential) error { return nil }

func (i *IAM) checkPrincipal(id Identity) error {
	switch {
	case !strings.HasPrefix(id.Principal, serviceIDPrincipal):
		return otherBackEndError(id)
	case slices.Contains(i.ownPrincipals, id.Principal):
		return ownAccountError(id.Name)
	}
	return nil
}

// iamSurvey trusts a listing only where it confirms what is known. Listings
// lag, and silently leave out what the caller may not read.
type iamSurvey struct {
	iam        *IAM
	serviceIDs []iamidentityv1.ServiceID
	// By principal.
	listed   map[string]bool
	keys     map[string][]iamidentityv1.APIKey
	policies map[string][]iamPolicy
}

// Survey implements BackEnd, in one request per page of Service IDs, keys and policies.
func (i *IAM) Survey(ctx context.Context) (Survey, error) {
	s := &iamSurvey{iam: i, listed: map[string]bool{}, keys: map[string][]iamidentityv1.APIKey{}, policies: map[string][]iamPolicy{}}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s.serviceIDs, err = i.listServiceIDs(ctx, nil)
		for _, serviceID := range s.serviceIDs {
			s.listed[*serviceID.IamID] = true
		}
		return err
	})
	group.Go(func() error {
		keys, err := i.listKeys(ctx, iamidentityv1.ListAPIKeysOptions{Scope: new("account"), Type: new("serviceid")})
		for _, key := range keys {
			s.keys[*key.IamID] = append(s.keys[*key.IamID], key)
		}
		// Without the right to list them all, each credential's keys are read on their own.
		if ibm.HasStatus(err, http.StatusForbidden) {
			return nil
		}
		return err
	})
	group.Go(func() error {
		policies, err := i.listPolicies(ctx, nil)
		for _, policy := range policies {
			s.policies[policy.subject] = append(s.policies[policy.subject], policy)
		}
		return err
	})
	return s, group.Wait()
}

func (s *iamSurvey) find(ctx context.Context, id Identity) (Identity, error) {
	if id.Principal == "" {
		found, _, err := s.iam.choose(id.Name, s.serviceIDs)
		return found, err
	}
	if err := s.iam.checkPrincipal(id); err != nil || s.listed[id.Principal] {
		return id, err
	}
	_, err := s.iam.getServiceID(ctx, id.Principal)
	if ibm.IsNotFound(err) {
		return id, ErrNotFound
	}
	return id, err
}

func (s *iamSurvey) Credential(ctx context.Context, known Credential) (Credential, error) {
	id, err := s.find(ctx, known.Identity)
	if err != nil {
		return known, err
	}
	listed := withKeys(id, s.keys[id.Principal])
	if len(listed.Keys) > 0 && slices.Equal(listed.Keys, slices.Sorted(slices.Values(known.Keys))) {
		return listed, nil
	}
	keys, err := s.iam.keysOf(ctx, id)
	if err == nil {
		keys, err = s.iam.addUnlisted(ctx, known, keys)
	}
	return withKeys(id, keys), err
}

func (s *iamSurvey) Permissions(ctx context.Context, id Identity) (Permissions, error) {
	id, err := s.find(ctx, id)
	held := Permissions{Identity: id, Lines: linesOf(s.policies[id.Principal])}
	for _, policy := range s.policies[id.Principal] {
		held.Grants = append(held.Grants, policy.grants()...)
	}
	return held, err
}
