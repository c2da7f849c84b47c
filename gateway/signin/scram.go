package signin

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"github.com/xdg-go/scram"
)

// scramServer follows RFC 5802. The library's server cannot be used: librdkafka
// before 2.6.1 repeats its own nonce in front of the issued one, which it refuses.
type scramServer struct {
	hash   scram.HashGeneratorFcn
	stored scram.StoredCredentials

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

func (s *scramServer) step(message []byte) (reply []byte, err error) {
	if s.nonce != "" {
		return s.finish(string(message))
	}
	if s.first, err = parseScramFirst(string(message)); err != nil {
		return nil, err
	}
	s.nonce = s.first.nonce + rand.Text()
	s.serverFirst = fmt.Sprintf("r=%s,s=%s,i=%d", s.nonce, encoding.EncodeToString([]byte(s.stored.Salt)), s.stored.Iters)
	return []byte(s.serverFirst), nil
}

func (s *scramServer) finish(message string) ([]byte, error) {
	match := finalPattern.FindStringSubmatch(message)
	if match == nil {
		return nil, ErrMalformed
	}
	withoutProof, binding, nonce := match[1], match[2], match[3]
	clientKey, err := encoding.DecodeString(match[4])
	switch {
	case err != nil, len(clientKey) != s.hash().Size(), binding != encoding.EncodeToString([]byte(s.first.header)):
		return nil, ErrMalformed
	case nonce != s.nonce && nonce != s.first.nonce+s.nonce:
		return nil, ErrMalformed
	}

	transcript := s.first.bare + "," + s.serverFirst + "," + withoutProof
	subtle.XORBytes(clientKey, clientKey, s.sign(s.stored.StoredKey, transcript))
	digest := s.hash()
	digest.Write(clientKey)
	if !hmac.Equal(digest.Sum(nil), s.stored.StoredKey) {
		return nil, ErrRefused
	}
	return []byte("v=" + encoding.EncodeToString(s.sign(s.stored.ServerKey, transcript))), nil
}

func (s *scramServer) sign(key []byte, transcript string) []byte {
	mac := hmac.New(s.hash, key)
	mac.Write([]byte(transcript))
	return mac.Sum(nil)
}
