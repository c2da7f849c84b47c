package access

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/IBM/go-sdk-core/v5/core"
	"github.com/IBM/platform-services-go-sdk/iamidentityv1"

	"sluice.local/terraform-provider-sluice/internal/ibm"
)

func (i *IAM) listKeys(ctx context.Context, options iamidentityv1.ListAPIKeysOptions) ([]iamidentityv1.APIKey, error) {
	options.AccountID, options.Pagesize = &i.account, new(int64(iamPageSize))
	return identityPages(func(token *string) ([]iamidentityv1.APIKey, *string, error) {
		options.Pagetoken = token
		list, response, err := i.identities.ListAPIKeysWithContext(ctx, &options)
		if err != nil {
			return nil, nil, ibm.Failure("listing API keys", response, err)
		}
		return list.Apikeys, list.Next, nil
	})
}

func (i *IAM) keysOf(ctx context.Context, id Identity) ([]iamidentityv1.APIKey, error) {
	keys, err := i.listKeys(ctx, iamidentityv1.ListAPIKeysOptions{IamID: &id.Principal})
	return slices.DeleteFunc(keys, func(key iamidentityv1.APIKey) bool { return *key.IamID != id.Principal }), err
}

// addUnlisted asks by id for the known keys that a listing lacks, since a key
// that is taken for lost is replaced, and its clients are locked out.
func (i *IAM) addUnlisted(ctx context.Context, known Credential, keys []iamidentityv1.APIKey) ([]iamidentityv1.APIKey, error) {
	for _, id := range known.Keys {
		if slices.ContainsFunc(keys, func(key iamidentityv1.APIKey) bool { return *key.ID == id }) {
			continue
		}
		key, response, err := i.identities.GetAPIKeyWithContext(ctx, &iamidentityv1.GetAPIKeyOptions{ID: &id})
		switch err := ibm.Failure("reading the API key "+id+" of "+known.Name, response, err); {
		case err == nil:
			keys = append(keys, *key)
		case !ibm.IsNotFound(err):
			return nil, err
		}
	}
	return keys, nil
}

func isDisabled(key iamidentityv1.APIKey) bool { return key.Disabled != nil && *key.Disabled }

func withKeys(id Identity, keys []iamidentityv1.APIKey) Credential {
	credential := Credential{Identity: id}
	for _, key := range keys {
		if isDisabled(key) {
			credential.DisabledKeys = append(credential.DisabledKeys, *key.ID)
		} else {
			credential.Keys = append(credential.Keys, *key.ID)
		}
	}
	slices.Sort(credential.Keys)
	return credential
}

// Rotate implements BackEnd. The old keys go only when the new one shows.
func (i *IAM) Rotate(ctx context.Context, id Identity, secret string, saved func(Credential)) error {
	if err := i.checkPrincipal(id); err != nil {
		return err
	}
	key, err := i.keyWithValue(ctx, id, secret)
	if err == nil && key == "" {
		key, err = i.createKey(ctx, id, secret)
	}
	if err != nil {
		return err
	}
	credential := Credential{Identity: id, Keys: []string{key}}
	saved(credential)
	return i.RemoveOtherKeys(ctx, credential)
}

// secretFailure is ibm.Failure for a request that carries a key, which a reply may echo.
func secretFailure(action, secret string, response *core.DetailedResponse, err error) error {
	if err != nil {
		err = errors.New(strings.ReplaceAll(err.Error(), secret, "(the key)"))
	}
	return ibm.Failure(action, response, err)
}

// keyWithValue returns the id of the credential's key that already has the value, or "".
func (i *IAM) keyWithValue(ctx context.Context, id Identity, secret string) (string, error) {
	key, response, err := i.identities.GetAPIKeysDetailsWithContext(ctx, &iamidentityv1.GetAPIKeysDetailsOptions{IamAPIKey: &secret})
	switch err := secretFailure("looking for the API key of "+id.Name, secret, response, err); {
	case ibm.HasStatus(err, http.StatusNotFound, http.StatusBadRequest):
		return "", nil
	case err != nil:
		return "", err
	case *key.IamID != id.Principal:
		return "", fmt.Errorf("the password for %s is the API key of another identity; give it one of its own", id.Name)
	case isDisabled(*key):
		return "", fmt.Errorf("the API key of %s has been disabled, perhaps because it leaked; give a new password_wo", id.Name)
	}
	return *key.ID, nil
}

// createKey chooses the key's value itself, so that a lost reply loses nothing but the id.
func (i *IAM) createKey(ctx context.Context, id Identity, secret string) (string, error) {
	name := id.Name + "-" + strings.ToLower(rand.Text()[:8])
	options := &iamidentityv1.CreateAPIKeyOptions{Name: &name, IamID: &id.Principal, AccountID: &i.account, Apikey: &secret, StoreValue: new(false)}
	key, response, err := i.identities.CreateAPIKeyWithContext(ibm.Once(ctx), options)
	createErr := secretFailure("creating the API key of "+id.Name, secret, response, err)
	if createErr == nil {
		return *key.ID, nil
	}
	if !ibm.MayHaveWorked(createErr) {
		return "", createErr
	}
	var found string
	err = ibm.Await(ctx, "the API key of "+id.Name, func() (done bool, err error) {
		found, err = i.keyWithValue(ctx, id, secret)
		return found != "", err
	})
	if err != nil {
		return "", errors.Join(createErr, err)
	}
	return found, nil
}

// RemoveOtherKeys implements BackEnd.
func (i *IAM) RemoveOtherKeys(ctx context.Context, credential Credential) error {
	if err := i.checkPrincipal(credential.Identity); err != nil {
		return err
	}
	return ibm.Await(ctx, "the API keys of "+credential.Name, func() (bool, error) {
		keys, err := i.keysOf(ctx, credential.Identity)
		others := slices.DeleteFunc(slices.Clone(keys), func(key iamidentityv1.APIKey) bool { return slices.Contains(credential.Keys, *key.ID) })
		if err != nil || len(keys)-len(others) < len(credential.Keys) {
			return false, err
		}
		for _, key := range others {
			response, err := i.identities.DeleteAPIKeyWithContext(ctx, &iamidentityv1.DeleteAPIKeyOptions{ID: key.ID})
			if err := ibm.UnlessGone(ibm.Failure("deleting the API key "+*key.ID+" of "+credential.Name, response, err)); err != nil {
				return false, err
			}
		}
		return len(others) == 0, nil
	})
}
