package gateway_test

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/oauth"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/bundle/bundletest"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

const (
	issuerName = "https://issuer.example"
	audience   = "sluice"
)

// issuer stands in for an identity provider, with one key that it can replace.
type issuer struct {
	w   *world
	key atomic.Pointer[jose.JSONWebKey]
}

func (i *issuer) setUp(w *world) {
	i.w = w
	i.rotate()
	keys := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(out).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{i.key.Load().Public()}})
	}))
	w.t.Cleanup(keys.Close)
	w.args = append(w.args, "--oauth-issuers", issuerName+"="+keys.URL, "--oauth-audience", audience)
	w.bundle.Put("analytics", bundle.Application{OAuth: &bundle.Subject{Issuer: issuerName, Subject: "analyst"}})
	w.bundle.Put("billing", bundle.Application{OAuth: &bundle.Subject{Issuer: issuerName, Subject: "biller"}})
}

func (i *issuer) rotate() {
	_, key, err := ed25519.GenerateKey(nil)
	i.w.check(err)
	i.key.Store(&jose.JSONWebKey{Key: key, KeyID: acctest.Name("key")})
}

func (i *issuer) token(changes ...func(*jwt.Claims)) string {
	claims := jwt.Claims{Issuer: issuerName, Subject: "analyst", Audience: jwt.Audience{audience}, Expiry: jwt.NewNumericDate(time.Now().Add(time.Hour))}
	for _, change := range changes {
		change(&claims)
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: i.key.Load()}, nil)
	i.w.check(err)
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	i.w.check(err)
	return token
}

func bearing(next func() string) kafka.Config {
	return kafka.Config{SASL: oauth.Oauth(func(context.Context) (oauth.Auth, error) { return oauth.Auth{Token: next()}, nil })}
}

func (w *world) dialToken(token string) (*kafka.Conn, error) {
	return w.dialWith(bearing(func() string { return token }))
}

func TestOnlyAValidTokenSignsAnApplicationIn(t *testing.T) {
	var i issuer
	w := embeddedWorld(t, i.setUp)
	valid := i.token()
	stranger := issuer{w: w}
	stranger.rotate()
	payload := strings.Split(valid, ".")[1]

	messages := map[string]bool{}
	for name, token := range map[string]string{
		"another audience": i.token(func(c *jwt.Claims) { c.Audience = jwt.Audience{"other"} }),
		"another issuer":   i.token(func(c *jwt.Claims) { c.Issuer = "https://other.example" }),
		"another subject":  i.token(func(c *jwt.Claims) { c.Subject = "nobody" }),
		"expired":          i.token(func(c *jwt.Claims) { c.Expiry = jwt.NewNumericDate(time.Now().Add(-time.Minute)) }),
		"without expiry":   i.token(func(c *jwt.Claims) { c.Expiry = nil }),
		"another key":      stranger.token(),
		"unsigned":         "eyJhbGciOiJub25lIn0." + payload + ".",
	} {
		_, err := w.dialToken(token)
		if !errors.Is(err, kerr.SaslAuthenticationFailed) {
			t.Fatalf("%s: %v", name, err)
		}
		messages[err.Error()] = true
	}
	if len(messages) != 1 {
		t.Errorf("the refusals differ: %v", messages)
	}
	if !w.serves(w.dialToken(valid)) || w.serves(w.dial(w.subscriber)) {
		t.Error("the token is refused, or the password that the application no longer has is accepted")
	}
	if i.rotate(); !w.serves(w.dialToken(i.token())) {
		t.Error("a token of the issuer's new key is refused")
	}
	if strings.Contains(w.gateway.Log(), payload) {
		t.Error("the gateway logged a token")
	}
}

func TestATokenSessionIsRenewedOrExpires(t *testing.T) {
	var i issuer
	w := embeddedWorld(t, i.setUp)
	subject := "analyst"
	brief := func() string {
		return i.token(func(c *jwt.Claims) { c.Subject, c.Expiry = subject, jwt.NewNumericDate(time.Now().Add(4*time.Second)) })
	}
	renewing, err := w.dialWith(bearing(brief))
	w.check(err)
	lazy := w.connect(testbed.Account{})
	w.check(lazy.Handshake(w.ctx, kafka.OAuthBearer))
	_, err = lazy.Request(w.ctx, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("n,,\x01auth=Bearer " + brief() + "\x01\x01")})
	if !w.serves(lazy, err) {
		t.Fatal("a fresh token is not served")
	}

	w.eventually("the session that is never renewed ends", func() bool {
		if !w.serves(renewing, nil) {
			t.Fatal("the session that is renewed has ended")
		}
		return !w.serves(lazy, nil)
	})
	if !w.serves(renewing, nil) {
		t.Error("the renewed session ended with its first token")
	}
	if subject = "biller"; renewing.SignIn(w.ctx) == nil {
		t.Error("a connection became another application's")
	}
}

func TestAWithdrawnPasswordEndsOnlyItsOwnSessions(t *testing.T) {
	const newPassword = "the-new-password"
	var rotated bundle.Application
	w := embeddedWorld(t, func(w *world) {
		verifier, err := bundletest.Application(t, w.subscriber.Password).Verifier.Rotate(newPassword)
		w.check(err)
		rotated.Verifier = &verifier
		w.bundle.Put("analytics", rotated)
	})
	old, current := w.connect(w.subscriber), w.connect(testbed.Account{Username: w.subscriber.Username, Password: newPassword})
	if w.check(old.SignIn(w.ctx)); !w.serves(old, nil) {
		t.Fatal("the previous password is not served during the overlap")
	}
	rotated.Verifier.Previous = nil
	w.bundle.Put("analytics", rotated)
	w.eventually("the previous password's session ends", func() bool { return !w.serves(old, nil) })
	if !w.serves(current, nil) {
		t.Error("the new password's session has ended too")
	}
}

func TestASubscriberCannotSignInAgainAtTheBroker(t *testing.T) {
	w := embeddedWorld(t)
	conn := w.connect(w.subscriber)
	handshakes := w.countAtBroker(kmsg.SASLHandshake)
	w.check(conn.Handshake(w.ctx, kafka.Plain))
	response, err := (&kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("\x00" + w.kafka.Admin.Username + "\x00" + w.kafka.Admin.Password)}).RequestWith(w.ctx, conn)
	if err != nil || response.ErrorCode != kerr.SaslAuthenticationFailed.Code || handshakes.Load() != 0 {
		t.Errorf("got %+v, %v, after %d handshakes at the broker", response, err, handshakes.Load())
	}
}
