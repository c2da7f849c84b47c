package access

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/access"
	"sluice.local/terraform-provider-sluice/internal/password"
	"sluice.local/terraform-provider-sluice/resources"
)

type credentialModel struct {
	ID       types.String `tfsdk:"id"`
	Name     types.String `tfsdk:"name"`
	Username types.String `tfsdk:"username"`
	Password types.String `tfsdk:"password"`
}

var users = snapshot((*access.Kafka).Users)

var serviceCredential = resources.Resource[credentialModel]{
	Name: "service_credential",
	Schema: schema.Schema{
		MarkdownDescription: "A SCRAM-SHA-512 user at the broker. It can do nothing until a `sluice_access_policy` names it.",
		Attributes: map[string]schema.Attribute{
			"id":       resources.Stable("The credential's name, and its import id."),
			"name":     resources.NamePart("The credential's name."),
			"username": resources.Stable("The SASL user name."),
			"password": resources.Secret("The generated password. After an import it is null, and the existing one keeps working."),
		},
	},
	Plan:   planCredential,
	Create: createCredential,
	Read:   readCredential,
	// Every attribute that can be configured replaces the credential.
	Update: func(context.Context, *resources.Op, *credentialModel, *credentialModel) error { return nil },
	Delete: deleteCredential,
}

func planCredential(ctx context.Context, op *resources.Op, change resources.Change[credentialModel]) error {
	m := change.Planned
	if m == nil || m.Name.IsUnknown() {
		return nil
	}
	m.ID, m.Username = m.Name, m.Name
	_, err := backEndFor(ctx, op, "name", m.Name)
	return err
}

func createCredential(ctx context.Context, op *resources.Op, m *credentialModel) error {
	kafka, err := backEndFor(ctx, op, "name", m.Name)
	if err != nil {
		return err
	}
	m.Password = types.StringValue(password.Generate())
	err = kafka.CreateUser(ctx, m.Name.ValueString(), m.Password.ValueString(), op.KeepState)
	if errors.Is(err, access.ErrExists) {
		return op.AlreadyExists("The SCRAM user "+m.Name.String(), m.Name.ValueString())
	}
	return err
}

func readCredential(ctx context.Context, op *resources.Op, m *credentialModel) (bool, error) {
	all, err := users.Get(ctx, op.Platform)
	m.Name, m.Username = m.ID, m.ID
	return len(all[m.ID.ValueString()]) > 0, err
}

func deleteCredential(ctx context.Context, op *resources.Op, m *credentialModel) error {
	kafka, err := backEndFor(ctx, op, "name", m.Name)
	if err != nil {
		return err
	}
	return kafka.DeleteUser(ctx, m.Name.ValueString())
}
