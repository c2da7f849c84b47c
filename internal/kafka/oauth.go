package kafka

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"sluice.local/terraform-provider-sluice/internal/setting"
)

// assumedTokenLifetime is for an endpoint that gives none; oauth2 would keep such a token for ever.
const assumedTokenLifetime = time.Minute

// extensionPattern is RFC 7628's, without the control characters.
var extensionPattern = regexp.MustCompile(`^([A-Za-z]+)=([ -~]+)$`)

func parseOAuth(values setting.Values) (sasl.Mechanism, error) {
	tokens, err := tokenSource(values)
	if err != nil {
		return nil, err
	}
	extensions := map[string]string{}
	for _, pair := range values.List("oauth_extensions") {
		match := extensionPattern.FindStringSubmatch(pair)
		if match == nil || match[1] == "auth" {
			return nil, fmt.Errorf("%s has %q; write each extension as name=value, with a name of letters only that is not auth", values.Label("oauth_extensions"), pair)
		}
		extensions[match[1]] = match[2]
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
	if address, err := url.Parse(grant.TokenURL); err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, fmt.Errorf("OAUTHBEARER needs a URL in %s; on IBM Cloud it is https://iam.cloud.ibm.com/identity/token", values.Label("oauth_token_url"))
	}
	return oauth2.ReuseTokenSource(nil, &tokenEndpoint{grant}), nil
}

// tokenEndpoint fetches a new token each time.
type tokenEndpoint struct{ grant clientcredentials.Config }

func (e *tokenEndpoint) Token() (*oauth2.Token, error) {
	client := &http.Client{
		Timeout: connectTimeout,
		// A redirect would carry the secret in the body to wherever it points.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	token, err := e.grant.Token(context.WithValue(context.Background(), oauth2.HTTPClient, client))
	if err == nil && token.Expiry.IsZero() {
		token.Expiry = time.Now().Add(assumedTokenLifetime)
	}
	return token, err
}
