package kafka

import (
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"sluice.local/terraform-provider-sluice/internal/setting"
)

// The SASL mechanisms, as Kafka names them.
const (
	Plain       = "PLAIN"
	ScramSHA256 = "SCRAM-SHA-256"
	ScramSHA512 = "SCRAM-SHA-512"
	OAuthBearer = "OAUTHBEARER"
)

var saslSettings = []setting.Setting{
	{Name: "sasl_mechanism", Help: "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER."},
	{Name: "sasl_username", Help: "User name for PLAIN and SCRAM."},
	{Name: "sasl_password", Help: "Password for PLAIN and SCRAM.", Secret: true},
	{Name: "oauth_token_url", Help: "Token endpoint for OAUTHBEARER."},
	{Name: "oauth_client_id", Help: "Client id for the client credentials grant."},
	{Name: "oauth_client_secret", Help: "Client secret for the client credentials grant.", Secret: true},
	{Name: "oauth_scopes", Help: "Scopes to ask for.", Type: setting.List},
	{Name: "oauth_extensions", Help: "SASL extensions, each as name=value.", Type: setting.List},
	{Name: "oauth_ibm_api_key", Help: "IBM Cloud API key, exchanged at the token endpoint.", Secret: true},
	{Name: "oauth_token", Help: "A ready bearer token. It is not renewed.", Secret: true},
}

func parseSASL(values setting.Values) (sasl.Mechanism, error) {
	name := strings.ToUpper(values.Text("sasl_mechanism"))
	user, password := values.Text("sasl_username"), values.Text("sasl_password")

	var mechanism sasl.Mechanism
	switch name {
	case "":
		if other := values.FirstSet(saslSettings); other != "" {
			return nil, fmt.Errorf("%s is set, so %s must be set too", values.Label(other), values.Label("sasl_mechanism"))
		}
		return nil, nil
	case OAuthBearer:
		return parseOAuth(values)
	case Plain:
		mechanism = plain.Auth{User: user, Pass: password}.AsMechanism()
	case ScramSHA256:
		mechanism = scram.Auth{User: user, Pass: password}.AsSha256Mechanism()
	case ScramSHA512:
		mechanism = scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
	default:
		return nil, fmt.Errorf("%s is %q; use PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER", values.Label("sasl_mechanism"), name)
	}
	if user == "" || password == "" {
		return nil, fmt.Errorf("%s needs %s and %s", name, values.Label("sasl_username"), values.Label("sasl_password"))
	}
	return mechanism, nil
}
