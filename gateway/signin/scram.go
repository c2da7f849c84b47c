package signin

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/password"
)

// scramState is the server's side of RFC 5802. The library's server cannot be used: it
// takes one password, and refuses the repeated nonce of librdkafka before 2.6.1.
type scramState struct {
	first       scramFirst
	nonce       string
	serverFirst string
}

type scramFirst struct {
	header, bare, user, nonce string
}

var (
	firstPattern = regexp.MustCompile(`^([ny],(?:a=([^,]*))?,)(n=((?:[^,=]|=2C|=3D)+),r=([^,]+)(,.*)?)$`)
	finalPattern = regexp.MustCompile(`^(c=([^,]+),r=([^,]+)(?:,.*)?),p=([^,]+)$`)
	unescapeName = strings.NewReplacer("=2C", ",", "=3D", "=")
	encoding     = base64.StdEncoding
)

func parseScramFirst(message string) (scramFirst, error) {
	match := firstPattern.FindStringSubmatch(message)
	if match == nil {
		return scramFirst{}, ErrMalformed
	}
	header, authorizationID, bare, user, nonce, extensions := match[1], match[2], match[3], match[4], match[5], match[6]
	switch {
	case authorizationID != "" && authorizationID != user:
		return scramFirst{}, errOtherUser
	case strings.Contains(strings.ToLower(extensions), ",tokenauth=true"):
		// The name would be a token's id, and rules would not see the real principal.
		return scramFirst{}, errToken
	}
	return scramFirst{header: header, bare: bare, user: unescapeName.Replace(user), nonce: nonce}, nil
}

func (e *Exchange) stepScram(message string) (reply []byte, err error) {
	s := &e.scram
	if s.nonce != "" {
		return e.finishScram(message)
	}
	if s.first, err = parseScramFirst(message); err != nil {
		return nil, err
	}
	s.nonce = s.first.nonce + rand.Text()
	s.serverFirst = fmt.Sprintf("r=%s,s=%s,i=%d", s.nonce, encoding.EncodeToString(e.verifier.Salt), e.verifier.Iterations)
	return []byte(s.serverFirst), nil
}

func (e *Exchange) finishScram(message string) ([]byte, error) {
	s, hash := &e.scram, password.Hashes[e.mechanism]
	match := finalPattern.FindStringSubmatch(message)
	if match == nil {
		return nil, ErrMalformed
	}
	withoutProof, binding, nonce := match[1], match[2], match[3]
	proof, err := encoding.DecodeString(match[4])
	switch {
	case err != nil, len(proof) != hash().Size(), binding != encoding.EncodeToString([]byte(s.first.header)):
		return nil, ErrMalformed
	case nonce != s.nonce && nonce != s.first.nonce+s.nonce:
		return nil, ErrMalformed
	}

	sign := func(key []byte) []byte {
		mac := hmac.New(hash, key)
		mac.Write([]byte(s.first.bare + "," + s.serverFirst + "," + withoutProof))
		return mac.Sum(nil)
	}
	for fingerprint, keys := range e.verifier.Passwords(e.mechanism) {
		clientKey, digest := sign(keys.Stored), hash()
		subtle.XORBytes(clientKey, clientKey, proof)
		if digest.Write(clientKey); hmac.Equal(digest.Sum(nil), keys.Stored) {
			e.Proven = fingerprint
			return []byte("v=" + encoding.EncodeToString(sign(keys.Server))), nil
		}
	}
	return nil, ErrRefused
}
