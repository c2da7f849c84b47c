package access

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/access"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/resources"
)

func planCredential(ctx context.Context, op *resources.Op, change resources.Change[credentialModel]) error {
	prior, m := change.Prior, change.Planned
	if m == nil {
		return nil
	}
	m.Status = types.StringValue(statusActive)
	newKey := prior == nil || m.needsNewKey(prior)
	if newKey {
		m.Password, m.KeyIDs = types.StringUnknown(), types.SetUnknown(types.StringType)
	} else {
		m.Password, m.KeyIDs = prior.Password, prior.KeyIDs
	}
	if !newKey && m.changesVersion(prior) {
		op.Warn("The password stays as it is", fmt.Errorf("the first version after the import of %s is only recorded. To set a new password, change it again after this apply", prior.Name))
	}
	if newKey || !m.BootstrapServers.Equal(prior.BootstrapServers) {
		m.JavaProperties, m.LibrdkafkaProperties = types.StringUnknown(), types.StringUnknown()
	}
	if m.Name.IsUnknown() {
		return nil
	}
	// A replacement takes the permissions with it. Its id stays unknown, so that its policy is made again too.
	if replaced := prior == nil && op.InState(m.Name.ValueString()); !replaced {
		m.ID = m.Name
	}

	d, err := dialect(ctx, op)
	if err != nil {
		return err
	}
	_, username := d.SignIn(m.Name.ValueString())
	m.Username = types.StringValue(username)

	b, err := backEndFor(ctx, op, "name", m.Name)
	if err == nil && newKey {
		_, err = givenPassword(ctx, op, b)
	}
	return err
}

// givenPassword returns password_wo, which is checked if it is known.
func givenPassword(ctx context.Context, op *resources.Op, b access.BackEnd) (given types.String, err error) {
	if err := op.Configured(ctx, "password_wo", &given); err != nil || given.IsNull() || given.IsUnknown() {
		return given, err
	}
	return given, problem.Under("password_wo", b.CheckPassword(given.ValueString()))
}

// keySetter is a creation or a rotation.
type keySetter func(secret string, saved func(access.Credential)) error

func (m *credentialModel) setKey(ctx context.Context, op *resources.Op, b access.BackEnd, set keySetter) error {
	given, err := givenPassword(ctx, op, b)
	if err != nil {
		return err
	}
	secret := given.ValueString()
	if m.Password = types.StringNull(); given.IsNull() {
		secret = access.NewPassword()
		m.Password = types.StringValue(secret)
	}
	if err := m.setClientSettings(op, b); err != nil {
		return err
	}
	return set(secret, func(credential access.Credential) {
		m.Principal, m.KeyIDs = types.StringValue(credential.Principal), setOf(credential.Keys)
		op.KeepState()
	})
}

func createCredential(ctx context.Context, op *resources.Op, m *credentialModel) error {
	b, err := backEndFor(ctx, op, "name", m.Name)
	if err != nil {
		return err
	}
	m.ID = m.Name
	err = m.setKey(ctx, op, b, func(secret string, saved func(access.Credential)) error {
		return b.CreateCredential(ctx, m.Name.ValueString(), secret, saved)
	})
	if errors.Is(err, access.ErrExists) {
		return op.AlreadyExists("The credential "+m.Name.String()+", or access for that name,", m.Name.ValueString())
	}
	return err
}

func updateCredential(ctx context.Context, op *resources.Op, prior, m *credentialModel) error {
	b, err := backEndFor(ctx, op, "name", m.Name)
	if err != nil {
		return err
	}
	if m.KeyIDs.IsUnknown() {
		return m.setKey(ctx, op, b, func(secret string, saved func(access.Credential)) error {
			return b.Rotate(ctx, prior.credential().Identity, secret, saved)
		})
	}
	if m.JavaProperties.IsUnknown() {
		err = m.setClientSettings(op, b)
	}
	if err == nil && prior.Status.ValueString() == statusOtherKeys {
		err = b.RemoveOtherKeys(ctx, prior.credential())
	}
	return err
}

func readCredential(ctx context.Context, op *resources.Op, m *credentialModel) (bool, error) {
	b, err := backEndFor(ctx, op, "name", m.ID)
	if err != nil {
		return false, err
	}
	listed, err := survey.Get(ctx, op.Platform)
	if err != nil {
		return false, err
	}
	current, err := listed.Credential(ctx, m.credential())
	if err != nil {
		return false, unlessNotFound(err)
	}
	if importing := m.Name.IsNull(); importing {
		if err := b.CheckImport(current); err != nil {
			return false, err
		}
		if len(current.Keys) > 1 {
			op.Warn("The import adopts several keys", fmt.Errorf("%s has the keys %q, and all of them keep working as its own. "+
				"Delete those that you do not know before you import it, or rotate its password afterwards, which leaves only the new one", m.ID, current.Keys))
		}
		m.Name, m.Principal, m.KeyIDs = m.ID, types.StringValue(current.Principal), setOf(current.Keys)
	}

	switch own := stringsOf(m.KeyIDs); {
	case len(own) == 0 || slices.ContainsFunc(own, func(key string) bool { return !slices.Contains(current.Keys, key) }):
		m.Status = types.StringValue(statusKeyLost)
	case len(current.Keys)+len(current.DisabledKeys) > len(own):
		m.Status = types.StringValue(statusOtherKeys)
	default:
		m.Status = types.StringValue(statusActive)
	}
	return true, m.setClientSettings(op, b)
}

func unlessNotFound(err error) error {
	if errors.Is(err, access.ErrNotFound) {
		return nil
	}
	return err
}

func deleteCredential(ctx context.Context, op *resources.Op, m *credentialModel) error {
	b, err := backEndFor(ctx, op, "name", m.Name)
	if err != nil {
		return err
	}
	return b.DeleteCredential(ctx, m.credential().Identity)
}
