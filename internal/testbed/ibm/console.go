package ibm

import (
	"slices"
	"strings"
	"testing"

	"github.com/IBM/go-sdk-core/v5/core"
	"github.com/IBM/platform-services-go-sdk/iamidentityv1"
	policyapi "github.com/IBM/platform-services-go-sdk/iampolicymanagementv1"

	"sluice.local/terraform-provider-sluice/internal/ibm"
	"sluice.local/terraform-provider-sluice/internal/testbed"
)

// Console makes changes by hand, through the SDK, in a stand-in or a real account.
type Console struct {
	Config  ibm.Config
	Session *ibm.Session

	t          testing.TB
	identities *iamidentityv1.IamIdentityV1
	policies   *policyapi.IamPolicyManagementV1
}

// NewConsole signs in with the provider's SLUICE_IBM_* variables, given as NAME=value.
func NewConsole(t testing.TB, env []string) *Console {
	t.Helper()
	c := &Console{t: t}
	var err error
	c.Config, err = ibm.ParseConfig(testbed.Values(ibm.Settings, env))
	c.check(err)
	c.Session, err = ibm.SignIn(c.Config.TokenURL, c.Config.APIKey)
	c.check(err)
	c.identities, err = iamidentityv1.NewIamIdentityV1(&iamidentityv1.IamIdentityV1Options{URL: c.Config.IAMURL, Authenticator: c.Session})
	c.check(err)
	c.policies, err = policyapi.NewIamPolicyManagementV1(&policyapi.IamPolicyManagementV1Options{URL: c.Config.IAMURL, Authenticator: c.Session})
	c.check(err)
	c.identities.Service.Client, c.policies.Service.Client = c.Session.HTTP, c.Session.HTTP
	return c
}

func (c *Console) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// await looks until a change shows, so that a test can count on it.
func (c *Console) await(shows func() (*core.DetailedResponse, error)) {
	c.t.Helper()
	c.check(ibm.Await(c.t.Context(), "a change by hand", func() (bool, error) {
		response, err := shows()
		return true, ibm.Failure("reading", response, err)
	}))
}

// AddServiceID returns the principal of a new Service ID.
func (c *Console) AddServiceID(name string) string {
	c.t.Helper()
	created, _, err := c.identities.CreateServiceID(c.identities.NewCreateServiceIDOptions(c.Session.AccountID, name))
	c.check(err)
	c.await(func() (*core.DetailedResponse, error) {
		_, response, err := c.identities.GetServiceID(c.identities.NewGetServiceIDOptions(*created.ID))
		return response, err
	})
	return *created.IamID
}

// DeleteServiceID deletes a Service ID with its keys and policies.
func (c *Console) DeleteServiceID(principal string) {
	c.t.Helper()
	_, err := c.identities.DeleteServiceID(c.identities.NewDeleteServiceIDOptions(strings.TrimPrefix(principal, "iam-")))
	c.check(err)
}

// AddKey returns the value of a new API key.
func (c *Console) AddKey(principal string) string {
	c.t.Helper()
	created, _, err := c.identities.CreateAPIKey(c.identities.NewCreateAPIKeyOptions("by hand", principal))
	c.check(err)
	c.await(func() (*core.DetailedResponse, error) {
		_, response, err := c.identities.GetAPIKeysDetails(&iamidentityv1.GetAPIKeysDetailsOptions{IamAPIKey: created.Apikey})
		return response, err
	})
	return *created.Apikey
}

// DisableKey disables an API key, as IBM does when one leaks.
func (c *Console) DisableKey(id string) {
	c.t.Helper()
	_, err := c.identities.DisableAPIKey(c.identities.NewDisableAPIKeyOptions(id))
	c.check(err)
}

// DeleteKey deletes an API key.
func (c *Console) DeleteKey(id string) {
	c.t.Helper()
	_, err := c.identities.DeleteAPIKey(c.identities.NewDeleteAPIKeyOptions(id))
	c.check(err)
}

// Grant adds a policy on the Event Streams instance. It leaves out what is empty in need.
func (c *Console) Grant(principal string, need Need) {
	c.t.Helper()
	equals := new("stringEquals")
	options := &policyapi.CreateV2PolicyOptions{
		Type:     new("access"),
		Subject:  &policyapi.V2PolicySubject{Attributes: []policyapi.V2PolicySubjectAttribute{{Key: new("iam_id"), Operator: equals, Value: principal}}},
		Control:  &policyapi.Control{Grant: &policyapi.Grant{}},
		Resource: &policyapi.V2PolicyResource{},
	}
	// As the console does, it names the lesser roles too.
	for _, role := range serviceRoles[:slices.Index(serviceRoles, need.Role)+1] {
		options.Control.Grant.Roles = append(options.Control.Grant.Roles, policyapi.Roles{RoleID: new(serviceRoleCRN + role)})
	}
	for key, value := range need.attributes(c.Session.AccountID, c.Config.EventStreams) {
		if value != "" {
			options.Resource.Attributes = append(options.Resource.Attributes, policyapi.V2PolicyResourceAttribute{Key: &key, Operator: equals, Value: value})
		}
	}
	created, _, err := c.policies.CreateV2Policy(options)
	c.check(err)
	c.await(func() (*core.DetailedResponse, error) {
		_, response, err := c.policies.GetV2Policy(c.policies.NewGetV2PolicyOptions(*created.ID))
		return response, err
	})
}
