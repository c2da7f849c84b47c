// Package signin is the server's side of SASL: it reads who a client claims to
// be, and checks an application's password, token or certificate.
package signin

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/password"
)

// Mechanisms are those in which the gateway can read the user's name.
var Mechanisms = []string{kafka.ScramSHA512, kafka.ScramSHA256, kafka.Plain, kafka.OAuthBearer}

// The ways to fail. None says whether the user exists, or repeats what the client sent.
var (
	ErrRefused   = errors.New("wrong user name or password")
	ErrMalformed = errors.New("malformed SASL message")
	errOtherUser = errors.New("the authorization id differs from the user name")
	errToken     = errors.New("delegation tokens are not supported through the gateway")
)

// Username returns the name in a client's first message. It is only a claim until the exchange succeeds.
func Username(mechanism string, first []byte) (string, error) {
	switch mechanism {
	case kafka.Plain:
		user, _, err := parsePlain(first)
		return user, err
	case kafka.OAuthBearer:
		token, err := ParseToken(first)
		return token.Subject, err
	}
	message, err := parseScramFirst(string(first))
	return message.user, err
}

// Succeeded reports whether a server's reply without an error, to the client's
// nth message, ends the exchange. SCRAM's first reply has no error either, and
// OAUTHBEARER refuses a token in a reply that has only a body.
func Succeeded(mechanism string, n int, reply []byte) bool {
	switch mechanism {
	case kafka.Plain:
		return n == 1
	case kafka.OAuthBearer:
		return n == 1 && len(reply) == 0
	}
	return n == 2
}

// Exchange checks that a client knows one of a verifier's passwords.
type Exchange struct {
	// Proven says which, once the last round has succeeded.
	Proven password.Fingerprint

	mechanism string
	verifier  password.Verifier
	scram     scramState
}

// Verify starts an exchange in a mechanism with passwords.
func Verify(mechanism string, verifier password.Verifier) *Exchange {
	return &Exchange{mechanism: mechanism, verifier: verifier}
}

// Step answers the client's next message.
func (e *Exchange) Step(message []byte) (reply []byte, err error) {
	if e.mechanism != kafka.Plain {
		return e.stepScram(string(message))
	}
	_, secret, err := parsePlain(message)
	if err != nil {
		return nil, err
	}
	if claimed := e.verifier.Fingerprint(secret); e.verifier.Accepts(claimed) {
		e.Proven = claimed
		return nil, nil
	}
	return nil, ErrRefused
}

// Decoy is the verifier of a user that does not exist. No password matches it,
// and its salt is as steady as a real one, on every gateway that shares the seed.
func Decoy(seed, user string) password.Verifier {
	mac := hmac.New(sha256.New, []byte(seed))
	mac.Write([]byte(user))
	salt := base32.StdEncoding.EncodeToString(mac.Sum(nil))[:len(password.Generate())]
	return password.Verifier{Salt: []byte(salt), Iterations: password.Iterations}
}

func parsePlain(message []byte) (user, secret string, err error) {
	parts := strings.SplitN(string(message), "\x00", 4)
	if len(parts) != 3 || parts[1] == "" {
		return "", "", ErrMalformed
	}
	if parts[0] != "" && parts[0] != parts[1] {
		return "", "", errOtherUser
	}
	return parts[1], parts[2], nil
}
