package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/IBM/platform-services-go-sdk/iamidentityv1"

	"sluice.local/terraform-provider-sluice/internal/ibm"
	"sluice.local/terraform-provider-sluice/internal/problem"
)

const (
	serviceIDPrincipal = "iam-ServiceId-"
	// The description names the instance, so that one account can have a clinic-1 on each.
	descriptionStart = "Sluice credential for Event Streams "
)

func serviceIDOf(principal string) *string { return new(strings.TrimPrefix(principal, "iam-")) }

func textOf(field *string) string {
	if field == nil {
		return ""
	}
	return *field
}

// identityPages follows the identity service's pages, for which the SDK has no pager.
func identityPages[T any](page func(token *string) (items []T, next *string, err error)) ([]T, error) {
	var all []T
	for token := (*string)(nil); ; {
		items, next, err := page(token)
		if all = append(all, items...); err != nil || textOf(next) == "" {
			return all, err
		}
		address, err := url.Parse(*next)
		if err != nil || !address.Query().Has("pagetoken") {
			return nil, fmt.Errorf("IAM's link to the next page has no pagetoken: %q", *next)
		}
		token = new(address.Query().Get("pagetoken"))
	}
}

func (i *IAM) listServiceIDs(ctx context.Context, name *string) ([]iamidentityv1.ServiceID, error) {
	return identityPages(func(token *string) ([]iamidentityv1.ServiceID, *string, error) {
		options := &iamidentityv1.ListServiceIdsOptions{AccountID: &i.account, Name: name, Pagesize: new(int64(iamPageSize)), Pagetoken: token}
		list, response, err := i.identities.ListServiceIdsWithContext(ctx, options)
		if err != nil {
			return nil, nil, ibm.Failure("listing Service IDs", response, err)
		}
		return list.Serviceids, list.Next, nil
	})
}

func (i *IAM) getServiceID(ctx context.Context, principal string) (*iamidentityv1.ServiceID, error) {
	serviceID, response, err := i.identities.GetServiceIDWithContext(ctx, &iamidentityv1.GetServiceIDOptions{ID: serviceIDOf(principal)})
	return serviceID, ibm.Failure("reading the Service ID "+principal, response, err)
}

// choose finds the Service ID that a name stands for: the one that was made for
// this instance, or else one made by hand. It never guesses between two.
func (i *IAM) choose(name string, serviceIDs []iamidentityv1.ServiceID) (id Identity, madeByHand bool, err error) {
	var ours, byHand []string
	for _, serviceID := range serviceIDs {
		switch description := textOf(serviceID.Description); {
		case *serviceID.Name != name:
		case strings.HasPrefix(description, descriptionStart+i.instance):
			ours = append(ours, *serviceID.IamID)
		case !strings.HasPrefix(description, descriptionStart):
			byHand = append(byHand, *serviceID.IamID)
		}
	}
	if madeByHand = len(ours) == 0; madeByHand {
		ours = byHand
	}
	switch len(ours) {
	case 0:
		return id, false, noCredentialError(name)
	case 1:
		id = Identity{Name: name, Principal: ours[0]}
		return id, madeByHand, i.checkPrincipal(id)
	}
	return id, false, fmt.Errorf("several Service IDs are named %q (%s); rename or delete all but one", name, strings.Join(ours, ", "))
}

func (i *IAM) lookUp(ctx context.Context, name string) (id Identity, madeByHand bool, err error) {
	serviceIDs, err := i.listServiceIDs(ctx, &name)
	if err != nil {
		return id, false, err
	}
	return i.choose(name, serviceIDs)
}

// grantee finds whom a new policy is for. Whoever may create a Service ID can
// give it any name, so a name alone never grants to one that was made by hand.
func (i *IAM) grantee(ctx context.Context, wanted Identity) (Identity, error) {
	found, madeByHand, err := i.lookUp(ctx, wanted.Name)
	switch {
	case err != nil:
		return found, err
	case madeByHand && wanted.Principal == "":
		return found, problem.At("credential", "%q is the Service ID %s, which Sluice did not create. If it is the one you mean, import it as a "+
			"sluice_service_credential, and give this policy principal = sluice_service_credential.<name>.principal", found.Name, found.Principal)
	}
	return found, wanted.checkIs(found)
}

// CheckGrantee implements BackEnd.
func (i *IAM) CheckGrantee(ctx context.Context, id Identity) error {
	if _, err := i.grantee(ctx, id); !errors.Is(err, ErrNotFound) {
		return err
	}
	return nil
}

// CreateCredential implements BackEnd.
func (i *IAM) CreateCredential(ctx context.Context, name, secret string, saved func(Credential)) error {
	release, err := i.newServiceIDs.take(name)
	if err != nil {
		return err
	}
	defer release()
	if _, _, err := i.lookUp(ctx, name); !errors.Is(err, ErrNotFound) {
		return cmp.Or(err, ErrExists)
	}

	// The mark tells this Service ID from a namesake if the reply is lost.
	description := fmt.Sprintf("%s%s (%s)", descriptionStart, i.instance, rand.Text())
	created, response, err := i.identities.CreateServiceIDWithContext(ibm.Once(ctx), &iamidentityv1.CreateServiceIDOptions{AccountID: &i.account, Name: &name, Description: &description})
	createErr := ibm.Failure("creating the Service ID "+name, response, err)
	if createErr == nil {
		saved(Credential{Identity: Identity{Name: name, Principal: *created.IamID}})
	} else if !ibm.MayHaveWorked(createErr) {
		return createErr
	}

	id := Identity{Name: name}
	err = ibm.Await(ctx, "the Service ID "+name, func() (bool, error) {
		listed, err := i.listServiceIDs(ctx, &name)
		at := slices.IndexFunc(listed, func(s iamidentityv1.ServiceID) bool { return textOf(s.Description) == description })
		if at < 0 {
			return false, err
		}
		id.Principal = *listed[at].IamID
		saved(Credential{Identity: id})
		_, err = i.getServiceID(ctx, id.Principal)
		return true, err
	})
	if err != nil {
		return errors.Join(createErr, err)
	}
	return i.Rotate(ctx, id, secret, saved)
}

// DeleteCredential implements BackEnd. IAM deletes the keys and policies with the Service ID.
func (i *IAM) DeleteCredential(ctx context.Context, id Identity) error {
	if err := i.checkPrincipal(id); err != nil {
		return err
	}
	return ibm.Await(ctx, "the deletion of the Service ID "+id.Name, func() (bool, error) {
		response, err := i.identities.DeleteServiceIDWithContext(ctx, &iamidentityv1.DeleteServiceIDOptions{ID: serviceIDOf(id.Principal)})
		err = ibm.UnlessGone(ibm.Failure("deleting the Service ID "+id.Name, response, err))
		if ibm.HasStatus(err, http.StatusConflict) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		listed, err := i.listServiceIDs(ctx, &id.Name)
		return !slices.ContainsFunc(listed, func(s iamidentityv1.ServiceID) bool { return *s.IamID == id.Principal }), err
	})
}
