// Package signin is the server's side of SASL: it reads who a client claims to
// be, and checks an application's password against its verifier.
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
var Mechanisms = []string{kafka.ScramSHA512, kafka.ScramSHA256, kafka.Plain}

// The ways to fail. None says whether the user exists, or repeats what the client sent.
var (
	ErrRefused   = errors.New("wrong user name or password")
	ErrMalformed = errors.New("malformed SASL message")
	errOtherUser = errors.New("the authorization id differs from the user name")
	errToken     = errors.New("delegation tokens are not supported through the gateway")
)

// Username returns the name in a client's first message. It is only a claim until the exchange succeeds.
func Username(mechanism string, first []byte) (string, error) {
	if mechanism == kafka.Plain {
		user, _, err := parsePlain(first)
		return user, err
	}
	message, err := parseScramFirst(string(first))
	return message.user, err
}

// Rounds is how many messages a client sends with the mechanism.
func Rounds(mechanism string) int {
	if mechanism == kafka.Plain {
		return 1
	}
	return 2
}

// Exchange answers a client's messages, one call per round.
type Exchange func(message []byte) (reply []byte, err error)

// Verify starts an exchange that succeeds only for the verifier's password.
func Verify(mechanism string, verifier password.Verifier) Exchange {
	if mechanism != kafka.Plain {
		return (&scramServer{hash: password.Hashes[mechanism], stored: verifier.Credentials(mechanism)}).step
	}
	return func(message []byte) ([]byte, error) {
		_, secret, err := parsePlain(message)
		if err == nil && !verifier.Matches(secret) {
			err = ErrRefused
		}
		return nil, err
	}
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
