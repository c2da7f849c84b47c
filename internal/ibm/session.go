package ibm

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/IBM/go-sdk-core/v5/core"

	"sluice.local/terraform-provider-sluice/internal/jwt"
)

// Session is a signed-in API key. It renews its token, and is the SDK's Authenticator.
type Session struct {
	*core.IamAuthenticator
	// HTTP is the client that every service must use.
	HTTP *http.Client
	// IAMID and AccountID say whose key it is.
	IAMID, AccountID string
}

// SignIn exchanges an API key for its first token.
func SignIn(tokenURL, apiKey string) (*Session, error) {
	client := newHTTPClient()
	s := &Session{HTTP: client, IamAuthenticator: &core.IamAuthenticator{ApiKey: apiKey, URL: tokenURL, Client: client}}
	if err := s.Validate(); err != nil {
		return nil, errors.New("the IBM Cloud API key is empty, or has braces or quotes around it")
	}
	token, err := s.token()
	if err != nil {
		return nil, err
	}
	claims, _ := jwt.Claims[struct {
		IAMID   string `json:"iam_id"`
		Account struct{ BSS string }
	}](token)
	if s.IAMID, s.AccountID = claims.IAMID, claims.Account.BSS; s.IAMID == "" || s.AccountID == "" {
		return nil, fmt.Errorf("%s did not answer with an IAM token; check ibm.token_url", tokenURL)
	}
	return s, nil
}

// Authenticate implements core.Authenticator.
func (s *Session) Authenticate(request *http.Request) error {
	token, err := s.token()
	request.Header.Set("Authorization", "Bearer "+token)
	return err
}

func (s *Session) token() (string, error) {
	token, err := s.GetToken()
	if refusal, refused := errors.AsType[*core.AuthenticationError](err); refused {
		// The reply's body is left out: servers echo what they were sent.
		return "", fmt.Errorf("IBM Cloud's token endpoint answered %d; check the API key and ibm.token_url", refusal.Response.GetStatusCode())
	}
	if err != nil {
		return "", fmt.Errorf("cannot get a token from IBM Cloud; check ibm.token_url: %s", err.Error())
	}
	return token, nil
}
