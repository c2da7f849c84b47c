package kafka

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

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
		for _, s := range saslSettings {
			if values.Text(s.Name) != "" {
				return nil, fmt.Errorf("%s is set, so %s must be set too", values.Label(s.Name), values.Label("sasl_mechanism"))
			}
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

func parseOAuth(values setting.Values) (sasl.Mechanism, error) {
	tokens, err := tokenSource(values)
	if err != nil {
		return nil, err
	}
	extensions := map[string]string{}
	for _, pair := range values.List("oauth_extensions") {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("%s has %q; write each extension as name=value", values.Label("oauth_extensions"), pair)
		}
		extensions[name] = value
	}

	return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		token, err := tokens.Token()
		if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused {
			// The reply's body is left out: servers echo what they were sent.
			return oauth.Auth{}, fmt.Errorf("the token endpoint answered %s; check %s and the client secret or API key",
				refusal.Response.Status, values.Label("oauth_token_url"))
		}
		if err != nil {
			return oauth.Auth{}, fmt.Errorf("cannot get a token from %s: %w", values.Label("oauth_token_url"), err)
		}
		return oauth.Auth{Token: token.AccessToken, Extensions: extensions}, nil
	}), nil
}

func tokenSource(values setting.Values) (oauth2.TokenSource, error) {
	token, apiKey, secret := values.Text("oauth_token"), values.Text("oauth_ibm_api_key"), values.Text("oauth_client_secret")
	grant := clientcredentials.Config{TokenURL: values.Text("oauth_token_url"), Scopes: values.List("oauth_scopes")}
	switch {
	case token != "" && apiKey+secret == "":
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), nil
	case apiKey != "" && token+secret == "":
		grant.AuthStyle = oauth2.AuthStyleInParams
		grant.EndpointParams = url.Values{"grant_type": {"urn:ibm:params:oauth:grant-type:apikey"}, "apikey": {apiKey}}
	case secret != "" && token+apiKey == "" && values.Text("oauth_client_id") != "":
		grant.ClientID, grant.ClientSecret = values.Text("oauth_client_id"), secret
	default:
		return nil, fmt.Errorf("OAUTHBEARER needs exactly one of: %s with oauth_client_secret, %s, or %s",
			values.Label("oauth_client_id"), values.Label("oauth_ibm_api_key"), values.Label("oauth_token"))
	}
	if grant.TokenURL == "" {
		return nil, fmt.Errorf("OAUTHBEARER needs %s; on IBM Cloud it is https://iam.cloud.ibm.com/identity/token", values.Label("oauth_token_url"))
	}
	client := &http.Client{Timeout: connectTimeout}
	return grant.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, client)), nil
}
