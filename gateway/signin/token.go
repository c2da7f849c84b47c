package signin

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"sluice.local/terraform-provider-sluice/internal/jwt"
)

const (
	// A token with an unknown key fetches the key set at once. keysLifetime is how
	// long a key that the issuer has withdrawn can still be accepted.
	keysLifetime = 5 * time.Minute
	keysTimeout  = 10 * time.Second
)

var (
	bearerPattern = regexp.MustCompile(`^n,(?:a=([^,]*))?,\x01(?:[^\x01]*\x01)*?auth=(?i:bearer) +([^\x01]+)\x01`)
	errNotJWT     = errors.New("the token is not a JWT with a sub claim")
)

var asymmetric = []string{oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA}

// Token is a JWT whose claims have not been checked.
type Token struct {
	Issuer  string `json:"iss"`
	Subject string `json:"sub"`
	raw     string
}

// ParseToken reads an OAUTHBEARER client's first message (RFC 7628).
func ParseToken(message []byte) (Token, error) {
	match := bearerPattern.FindStringSubmatch(string(message))
	if match == nil || bytes.Count(message, []byte("\x01auth=")) != 1 { // a broker would take the last
		return Token{}, ErrMalformed
	}
	token, ok := jwt.Claims[Token](match[2])
	switch {
	case !ok || token.Subject == "":
		return Token{}, errNotJWT
	case match[1] != "" && unescapeName.Replace(match[1]) != token.Subject:
		return Token{}, errOtherUser
	}
	token.raw = match[2]
	return token, nil
}

// Issuers are those whose tokens sign applications in, by their iss claim.
type Issuers map[string]*Issuer

// Issuer checks one issuer's tokens against its published keys.
type Issuer struct {
	name, keysURL, audience string

	mu       sync.Mutex
	verifier *oidc.IDTokenVerifier
	renewAt  time.Time
}

// NewIssuer returns an issuer whose keys are fetched when its first token arrives.
func NewIssuer(name, keysURL, audience string) *Issuer {
	return &Issuer{name: name, keysURL: keysURL, audience: audience}
}

// Verify checks a token's signature, issuer, audience and times, and returns when it expires.
func (all Issuers) Verify(ctx context.Context, token Token) (expiry time.Time, err error) {
	issuer := all[token.Issuer]
	if issuer == nil {
		return expiry, errors.New("its issuer is not in --oauth-issuers")
	}
	verified, err := issuer.currentVerifier().Verify(ctx, token.raw)
	if err != nil {
		return expiry, err
	}
	if verified.Subject != token.Subject {
		return expiry, ErrMalformed
	}
	return verified.Expiry, nil
}

func (i *Issuer) currentVerifier() *oidc.IDTokenVerifier {
	i.mu.Lock()
	defer i.mu.Unlock()
	if time.Now().After(i.renewAt) {
		keys := oidc.NewRemoteKeySet(oidc.ClientContext(context.Background(), &http.Client{Timeout: keysTimeout}), i.keysURL)
		i.verifier = oidc.NewVerifier(i.name, keys, &oidc.Config{ClientID: i.audience, SupportedSigningAlgs: asymmetric})
		i.renewAt = time.Now().Add(keysLifetime)
	}
	return i.verifier
}
