package catalog

import (
	"cmp"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/password"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/entry"
)

type applicationModel struct {
	Name              string        `tfsdk:"name"`
	Contact           *string       `tfsdk:"contact"`
	OAuth             *subjectModel `tfsdk:"oauth"`
	Certificate       *subjectModel `tfsdk:"certificate"`
	PasswordWO        *string       `tfsdk:"password_wo"`
	PasswordWOVersion *int64        `tfsdk:"password_wo_version"`
	PasswordVersion   *int64        `tfsdk:"password_version"`
	KeepPrevious      *bool         `tfsdk:"keep_previous_password"`
	Username          types.String  `tfsdk:"username"`
	Password          types.String  `tfsdk:"password"`

	rotating bool // this change sets a new password
}

type subjectModel struct {
	Issuer  string `tfsdk:"issuer"`
	Subject string `tfsdk:"subject"`
}

func subjectAttribute(description, issuer, subject string) schema.Attribute {
	return schema.SingleNestedAttribute{Optional: true, Description: description, Attributes: map[string]schema.Attribute{
		"issuer":  schema.StringAttribute{Required: true, Description: issuer},
		"subject": schema.StringAttribute{Required: true, Description: subject},
	}}
}

var application = entry.Kind[applicationModel, bundle.Application]{
	NamedBy:     []string{"name"},
	Description: "A subscriber's sign-in at the gateway. Its password is worthless at the broker.",
	Attributes: map[string]schema.Attribute{
		"name":        resources.NamePart("The application's name."),
		"contact":     schema.StringAttribute{Optional: true, Description: "Who to ask about it."},
		"oauth":       subjectAttribute("Signs in by OAUTHBEARER, with the tokens that have these claims.", "`iss`.", "`sub`."),
		"certificate": subjectAttribute("Signs in with a client certificate.", "The issuer's name, as in RFC 2253.", "The subject's name, as in RFC 2253."),
		"password_wo": schema.StringAttribute{
			Optional: true, Sensitive: true, WriteOnly: true,
			Description: "A password of your own, of 16 characters or more, which reaches neither the state nor a saved plan.",
			Validators:  []validator.String{stringvalidator.AlsoRequires(path.MatchRoot("password_wo_version"))},
		},
		"password_wo_version": schema.Int64Attribute{
			Optional: true, Description: "Change it to apply a new `password_wo`.",
			Validators: []validator.Int64{int64validator.AlsoRequires(path.MatchRoot("password_wo"))},
		},
		"password_version": schema.Int64Attribute{
			Optional: true, Description: "Change it to generate a new password. With `oauth` or `certificate`, there is a password only if this is set.",
			Validators: []validator.Int64{int64validator.ConflictsWith(path.MatchRoot("password_wo_version"))},
		},
		"keep_previous_password": schema.BoolAttribute{Optional: true, Description: "While true, the password before the last rotation works too."},
		"username":               resources.Stable("`app:<name>`, for SCRAM-SHA-512, SCRAM-SHA-256 or PLAIN."),
		"password":               resources.Secret("The generated password. After an import it is null, and the existing one keeps working."),
	},
	Compute: computeApplication,
	Spec: func(m applicationModel, stored bundle.Application) (bundle.Application, error) {
		verifier, err := m.verifier(stored.Verifier)
		return bundle.Application{
			Contact: entry.Value(m.Contact), Verifier: verifier, OAuth: (*bundle.Subject)(m.OAuth), Certificate: (*bundle.Subject)(m.Certificate),
		}, err
	},
	Model:   applicationOf,
	Drifted: passwordDrifted,
}

func (m applicationModel) generatesPassword() bool {
	return m.PasswordVersion != nil || m.PasswordWOVersion == nil && m.OAuth == nil && m.Certificate == nil
}

func (m applicationModel) hasPassword() bool {
	return m.generatesPassword() || m.PasswordWOVersion != nil
}

// awaitsFirstVersion is true of the state that an import leaves, whose password must keep working.
func (m applicationModel) awaitsFirstVersion() bool {
	return m.generatesPassword() && m.Password.IsNull() && entry.Value(m.PasswordVersion) == 0
}

func (m applicationModel) asksForNewPassword(prior applicationModel) bool {
	return m.generatesPassword() && !prior.generatesPassword() && prior.Password.IsNull() ||
		!sameVersion(m.PasswordVersion, prior.PasswordVersion) || !sameVersion(m.PasswordWOVersion, prior.PasswordWOVersion)
}

func computeApplication(m, prior *applicationModel, applying bool) {
	m.Username = username(m.Name)
	m.rotating = prior == nil || !prior.awaitsFirstVersion() && m.asksForNewPassword(*prior)
	switch {
	case !m.generatesPassword():
		m.Password = types.StringNull()
	case !m.rotating:
		m.Password = prior.Password
	case applying:
		m.Password = types.StringValue(password.Generate())
	default:
		m.Password = types.StringUnknown()
	}
}

func sameVersion(a, b *int64) bool { return a == b || a != nil && b != nil && *a == *b }

// verifier returns what is to be stored in place of stored, which may be nil.
func (m applicationModel) verifier(stored *password.Verifier) (_ *password.Verifier, err error) {
	if !m.hasPassword() {
		return nil, nil
	}
	secret := m.Password.ValueString()
	if m.PasswordWO != nil {
		secret = *m.PasswordWO
		if err := password.CheckGiven(secret, password.Shortest); err != nil {
			return nil, problem.Under("password_wo", err)
		}
	}

	var verifier password.Verifier
	switch {
	case stored == nil:
		// Where the password is not known, a random one stands in, never an empty one.
		verifier, err = password.NewVerifier(cmp.Or(secret, password.Generate()))
	case secret == "" || stored.Matches(secret) || m.PasswordWO != nil && !m.rotating:
		verifier = *stored
	case m.rotating:
		verifier, err = stored.Rotate(secret)
	default: // a repair, after which the password that someone else set must not linger
		verifier, err = password.NewVerifier(secret)
	}
	if !entry.Value(m.KeepPrevious) {
		verifier.Previous = nil
	}
	return &verifier, err
}

func applicationOf(name string, a bundle.Application, prior applicationModel) applicationModel {
	m := prior
	m.Name, m.Username, m.Contact = name, username(name), entry.Optional(a.Contact)
	m.OAuth, m.Certificate = (*subjectModel)(a.OAuth), (*subjectModel)(a.Certificate)
	if importing := prior.Name == ""; importing && a.Verifier != nil {
		m.KeepPrevious = entry.Optional(a.Verifier.Previous != nil)
		if !m.hasPassword() {
			m.PasswordVersion = new(int64(0)) // keeps the password beside oauth or certificate, and counts as no version yet
		}
	}
	return m
}

func username(name string) types.String {
	return types.StringValue(bundle.ApplicationUserPrefix + name)
}

func passwordDrifted(m applicationModel, stored bundle.Application) bool {
	if stored.Verifier == nil || !m.hasPassword() {
		return (stored.Verifier != nil) != m.hasPassword()
	}
	known := m.Password.ValueString()
	return known != "" && !stored.Verifier.Matches(known) || stored.Verifier.Previous != nil && !entry.Value(m.KeepPrevious)
}
