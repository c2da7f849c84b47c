package signin_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"pgregory.net/rapid"

	"sluice.local/terraform-provider-sluice/gateway/signin"
	"sluice.local/terraform-provider-sluice/internal/password"
	"sluice.local/terraform-provider-sluice/internal/testbed/property"
)

func mechanisms(user, secret string) []sasl.Mechanism {
	auth := scram.Auth{User: user, Pass: secret}
	return []sasl.Mechanism{auth.AsSha256Mechanism(), auth.AsSha512Mechanism(), plain.Auth{User: user, Pass: secret}.AsMechanism()}
}

// converse runs franz-go's client against the server. tamper may change the client's last message.
func converse(t *testing.T, mechanism sasl.Mechanism, verifier password.Verifier, tamper func(string) string) error {
	client, message, err := mechanism.Authenticate(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	server := signin.Verify(mechanism.Name(), verifier)
	for n, done := 1, false; !done; n++ {
		if signin.Succeeded(mechanism.Name(), n, nil) {
			message = []byte(tamper(string(message)))
		}
		reply, err := server.Step(message)
		if err != nil {
			return err
		}
		if done, message, err = client.Challenge(reply); err != nil || done != signin.Succeeded(mechanism.Name(), n, reply) || done != verifier.Accepts(server.Proven) {
			t.Fatalf("%s: the client is done: %t, with %v", mechanism.Name(), done, err)
		}
	}
	return nil
}

func TestOnlyTheRightPasswordSignsIn(t *testing.T) {
	verifier, err := password.NewVerifier("wrong")
	for _, next := range []string{"previous", "right"} {
		if err == nil {
			verifier, err = verifier.Rotate(next)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	unchanged := func(message string) string { return message }
	for _, mechanism := range append(mechanisms("app:a", "right"), mechanisms("app:a", "previous")...) {
		if err := converse(t, mechanism, verifier, unchanged); err != nil {
			t.Errorf("%s: %v", mechanism.Name(), err)
		}
		if err := converse(t, mechanism, signin.Decoy("seed", "a"), unchanged); !errors.Is(err, signin.ErrRefused) {
			t.Errorf("%s, for an unknown user: %v", mechanism.Name(), err)
		}
	}
	for _, mechanism := range mechanisms("app:a", "wrong") {
		if err := converse(t, mechanism, verifier, unchanged); !errors.Is(err, signin.ErrRefused) {
			t.Errorf("%s, with a wrong password: %v", mechanism.Name(), err)
		}
	}
	otherNonce := func(message string) string { return strings.Replace(message, ",r=", ",r=x", 1) }
	if err := converse(t, mechanisms("app:a", "right")[0], verifier, otherNonce); err == nil {
		t.Error("another nonce was accepted")
	}
	if decoy := signin.Decoy("seed", "a"); len(decoy.Salt) != len(verifier.Salt) || string(decoy.Salt) != string(signin.Decoy("seed", "a").Salt) {
		t.Errorf("the decoy's salt %q can be told from %q", decoy.Salt, verifier.Salt)
	}
}

func TestTheUserNameIsReadAsTheClientMeantIt(t *testing.T) {
	property.Check(t, func(rt *rapid.T) {
		user := rapid.StringMatching(`[a-c,=:2C3Dé ]{1,12}`).Draw(rt, "user")
		for _, mechanism := range mechanisms(user, "secret") {
			_, first, err := mechanism.Authenticate(t.Context(), "")
			if got, readErr := signin.Username(mechanism.Name(), first); err != nil || readErr != nil || got != user {
				rt.Fatalf("%s: read %q from %q: %v %v", mechanism.Name(), got, first, err, readErr)
			}
		}
	})
}

func TestAClaimToBeSomeoneElseIsRefused(t *testing.T) {
	for message, mechanism := range map[string]string{
		"admin\x00bob\x00secret":            "PLAIN",
		"\x00\x00secret":                    "PLAIN",
		"n,a=admin,n=bob,r=abc":             "SCRAM-SHA-256",
		"n,,n=id,r=abc,tokenauth=true":      "SCRAM-SHA-256",
		"n,,\x01auth=Bearer opaque\x01\x01": "OAUTHBEARER",
		"p=tls-unique,,n=bob,r=abc":         "SCRAM-SHA-256",
		"n,,m=extension,n=bob,r=abcdef":     "SCRAM-SHA-256",
	} {
		if user, err := signin.Username(mechanism, []byte(message)); err == nil {
			t.Errorf("%q was read as %q", message, user)
		}
	}
}
