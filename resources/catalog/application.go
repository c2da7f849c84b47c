package catalog

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/password"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/entry"
)

type applicationModel struct {
	Name     string       `tfsdk:"name"`
	Contact  *string      `tfsdk:"contact"`
	Username types.String `tfsdk:"username"`
	Password types.String `tfsdk:"password"`
}

var application = entry.Kind[applicationModel, bundle.Application]{
	Description: "A subscriber's sign-in at the gateway. Its password is worthless at the broker.",
	Attributes: map[string]schema.Attribute{
		"name":     resources.NamePart("The application's name."),
		"contact":  schema.StringAttribute{Optional: true, Description: "Who to ask about it."},
		"username": resources.Stable("`app:<name>`, for SCRAM-SHA-512, SCRAM-SHA-256 or PLAIN."),
		"password": resources.Secret("The generated password. After an import it is null, and the existing one keeps working."),
	},
	Compute: func(m *applicationModel, applying bool) {
		m.Username = username(m.Name)
		if applying && m.Password.IsUnknown() {
			m.Password = types.StringValue(password.Generate())
		}
	},
	Spec: func(m applicationModel, stored bundle.Application) (_ string, spec bundle.Application, err error) {
		spec = bundle.Application{Contact: entry.Value(m.Contact), Verifier: stored.Verifier}
		if stored.Verifier.Keys == nil || passwordDrifted(m, stored) {
			spec.Verifier, err = password.NewVerifier(passwordOrRandom(m))
		}
		return m.Name, spec, err
	},
	Model: func(name string, a bundle.Application, prior applicationModel) applicationModel {
		return applicationModel{Name: name, Contact: entry.Optional(a.Contact), Username: username(name), Password: prior.Password}
	},
	Drifted: passwordDrifted,
}

func username(name string) types.String {
	return types.StringValue(bundle.ApplicationUserPrefix + name)
}

func passwordDrifted(m applicationModel, stored bundle.Application) bool {
	return m.Password.ValueString() != "" && !stored.Verifier.Matches(m.Password.ValueString())
}

// passwordOrRandom stands in for a password that is not known, so that no verifier is ever made of an empty one.
func passwordOrRandom(m applicationModel) string {
	if known := m.Password.ValueString(); known != "" {
		return known
	}
	return password.Generate()
}
