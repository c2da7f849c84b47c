package access

import (
	"context"
	"regexp"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/access"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/resources"
)

// Values of the status attribute.
const (
	statusActive    = "active"
	statusKeyLost   = "drifted: the key was deleted, disabled or replaced; apply sets a new one"
	statusOtherKeys = "drifted: it has other keys too; apply deletes them"
)

var hostAndPort = regexp.MustCompile(`^[\w.:\[\]-]+:\d+$`)

var serviceCredential = resources.Resource[credentialModel]{
	Name: "service_credential",
	Schema: schema.Schema{
		MarkdownDescription: "A SCRAM-SHA-512 user in Kafka, or a Service ID with an API key in IBM Cloud IAM. It can do nothing until a `sluice_access_policy` names it.",
		Attributes: map[string]schema.Attribute{
			"id":   resources.Stable("The credential's name, and its import id."),
			"name": resources.NamePart("Up to 64 lowercase letters, digits, `-` and `_`, beginning with a letter or digit."),
			"password_wo": schema.StringAttribute{
				Optional: true, Sensitive: true, WriteOnly: true,
				Description: "A password of your own, which reaches neither the state nor a saved plan. At least 16 characters, and 32 on IBM Cloud.",
				Validators:  []validator.String{stringvalidator.AlsoRequires(path.MatchRoot("password_wo_version"))},
			},
			"password_wo_version": schema.Int64Attribute{
				Optional: true, Description: "Change it to apply a new `password_wo`.",
				Validators: []validator.Int64{int64validator.AlsoRequires(path.MatchRoot("password_wo"))},
			},
			"password_version": schema.Int64Attribute{
				Optional: true, Description: "Change it to generate a new password.",
				Validators: []validator.Int64{int64validator.ConflictsWith(path.MatchRoot("password_wo_version"))},
			},
			"bootstrap_servers": schema.SetAttribute{
				Optional: true, ElementType: types.StringType,
				Description: "The addresses to put into the client settings, such as the gateway's. If left out, the provider's.",
				Validators:  []validator.Set{setvalidator.SizeAtLeast(1), setvalidator.NoNullValues(), setvalidator.ValueStringsAre(stringvalidator.RegexMatches(hostAndPort, "must be host:port"))},
			},
			"username":              resources.Stable("The SASL user name: the credential's name, or `token` on IBM Cloud."),
			"password":              resources.Secret("The generated password. Null with `password_wo`, and after an import, when the existing one keeps working."),
			"principal":             resources.Stable("`User:<name>`, or the Service ID's `iam_id`."),
			"java_properties":       resources.Secret("Settings for the Java client. Without `sasl.jaas.config` if `password` is null."),
			"librdkafka_properties": resources.Secret("Settings for librdkafka and kcat. Without `sasl.password` if `password` is null."),
			"key_ids":               schema.SetAttribute{Computed: true, ElementType: types.StringType, Description: "The keys that belong to the credential. Any other is drift."},
			"status":                resources.Stable("`active`, or what the next apply repairs."),
		},
	},
	Plan:   planCredential,
	Create: createCredential,
	Read:   readCredential,
	Update: updateCredential,
	Delete: deleteCredential,
	// It refuses nothing, but lets planCredential see a replacement.
	CheckDelete: func(context.Context, *resources.Op, *credentialModel) error { return nil },
}

type credentialModel struct {
	ID                   types.String `tfsdk:"id"`
	Name                 types.String `tfsdk:"name"`
	PasswordWO           types.String `tfsdk:"password_wo"`
	PasswordWOVersion    types.Int64  `tfsdk:"password_wo_version"`
	PasswordVersion      types.Int64  `tfsdk:"password_version"`
	BootstrapServers     types.Set    `tfsdk:"bootstrap_servers"`
	Username             types.String `tfsdk:"username"`
	Password             types.String `tfsdk:"password"`
	Principal            types.String `tfsdk:"principal"`
	JavaProperties       types.String `tfsdk:"java_properties"`
	LibrdkafkaProperties types.String `tfsdk:"librdkafka_properties"`
	KeyIDs               types.Set    `tfsdk:"key_ids"`
	Status               types.String `tfsdk:"status"`
}

func (m *credentialModel) credential() access.Credential {
	return access.Credential{Identity: access.Identity{Name: m.ID.ValueString(), Principal: m.Principal.ValueString()}, Keys: stringsOf(m.KeyIDs)}
}

// needsNewKey reports whether the change from prior sets a password.
func (m *credentialModel) needsNewKey(prior *credentialModel) bool {
	return prior.Status.ValueString() == statusKeyLost || m.changesVersion(prior) && !prior.awaitsFirstVersion()
}

func (m *credentialModel) changesVersion(prior *credentialModel) bool {
	return !m.PasswordWOVersion.Equal(prior.PasswordWOVersion) || !m.PasswordVersion.Equal(prior.PasswordVersion)
}

// awaitsFirstVersion is true of the state that an import leaves: any other has a password or a version.
func (m *credentialModel) awaitsFirstVersion() bool {
	return m.Password.IsNull() && m.PasswordVersion.IsNull() && m.PasswordWOVersion.IsNull()
}

// setClientSettings derives all that a client is told from the name and the password.
func (m *credentialModel) setClientSettings(op *resources.Op, b access.BackEnd) error {
	connection, err := op.Settings(kafka.Settings)
	if err != nil {
		return err
	}
	settings := access.ClientSettings{BootstrapServers: stringsOf(m.BootstrapServers), Password: m.Password.ValueString()}
	if m.BootstrapServers.IsNull() {
		settings.BootstrapServers = connection.List("bootstrap_servers")
	}
	settings.Mechanism, settings.Username = b.SignIn(m.Name.ValueString())
	settings.TLS, err = connection.Bool("tls", true)
	m.Username = types.StringValue(settings.Username)
	m.JavaProperties, m.LibrdkafkaProperties = types.StringValue(settings.Java()), types.StringValue(settings.Librdkafka())
	return err
}
