// Package password makes passwords, and the SCRAM verifiers that stand for them in the bundle.
package password

import (
	"crypto/hmac"
	"crypto/rand"
	"fmt"

	"github.com/xdg-go/scram"

	"sluice.local/terraform-provider-sluice/internal/kafka"
)

// Iterations is the least that Kafka's clients accept. A generated password
// has 128 random bits and needs no stretching.
const Iterations = 4096

// Hashes are the SCRAM hash functions, by mechanism.
var Hashes = map[string]scram.HashGeneratorFcn{kafka.ScramSHA256: scram.SHA256, kafka.ScramSHA512: scram.SHA512}

// Generate returns a random password that needs no quoting in any client's settings.
func Generate() string { return rand.Text() }

// Verifier proves a password without revealing it.
type Verifier struct {
	Salt       []byte          `json:"salt"`
	Iterations int             `json:"iterations"`
	Keys       map[string]Keys `json:"keys"` // by mechanism
}

// Keys are RFC 5802's StoredKey and ServerKey.
type Keys struct {
	Stored []byte `json:"stored"`
	Server []byte `json:"server"`
}

// NewVerifier derives a verifier for every SCRAM mechanism.
func NewVerifier(password string) (Verifier, error) {
	verifier := Verifier{Salt: []byte(rand.Text()), Iterations: Iterations, Keys: map[string]Keys{}}
	for mechanism := range Hashes {
		keys, err := verifier.derive(mechanism, password)
		if err != nil {
			return Verifier{}, err
		}
		verifier.Keys[mechanism] = keys
	}
	return verifier, nil
}

// Matches reports whether the verifier was made from this password.
func (v Verifier) Matches(password string) bool {
	keys, err := v.derive(kafka.ScramSHA256, password)
	return err == nil && hmac.Equal(keys.Stored, v.Keys[kafka.ScramSHA256].Stored)
}

// Validate refuses a verifier that is incomplete, or so costly that it would stall sign-ins.
func (v Verifier) Validate() error {
	if v.Iterations < Iterations || v.Iterations > 4*Iterations {
		return fmt.Errorf("a verifier has %d to %d iterations", Iterations, 4*Iterations)
	}
	for mechanism, hash := range Hashes {
		if keys, size := v.Keys[mechanism], hash().Size(); len(keys.Stored) != size || len(keys.Server) != size {
			return fmt.Errorf("the verifier has no keys for %s", mechanism)
		}
	}
	return nil
}

// Credentials is the verifier as a SCRAM server needs it.
func (v Verifier) Credentials(mechanism string) scram.StoredCredentials {
	return scram.StoredCredentials{KeyFactors: v.factors(), StoredKey: v.Keys[mechanism].Stored, ServerKey: v.Keys[mechanism].Server}
}

func (v Verifier) factors() scram.KeyFactors {
	return scram.KeyFactors{Salt: string(v.Salt), Iters: v.Iterations}
}

func (v Verifier) derive(mechanism, password string) (Keys, error) {
	// Kafka's clients do not apply SASLprep.
	client, err := Hashes[mechanism].NewClientUnprepped("", password, "")
	if err != nil {
		return Keys{}, err
	}
	stored, err := client.GetStoredCredentialsWithError(v.factors())
	return Keys{Stored: stored.StoredKey, Server: stored.ServerKey}, err
}
