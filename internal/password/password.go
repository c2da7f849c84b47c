// Package password makes passwords, and the SCRAM verifiers that stand for them in the bundle.
package password

import (
	"crypto/hmac"
	"crypto/rand"
	"fmt"
	"regexp"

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

// Shortest is the least length of a password that a user chooses.
const Shortest = 16

// Clients disagree on how to normalize anything else, and their settings files trim spaces.
var characters = regexp.MustCompile(`^[!-~]*$`)

// CheckGiven refuses a user's own password that is short, or that not every client could send.
func CheckGiven(password string, shortest int) error {
	if len(password) < shortest || !characters.MatchString(password) {
		return fmt.Errorf("the password must be %d or more printable ASCII characters, without spaces", shortest)
	}
	return nil
}

// Verifier proves a password without revealing it. During a rotation it proves
// two, which share the salt, since SCRAM sends that before the client's proof.
type Verifier struct {
	Salt       []byte          `json:"salt"`
	Iterations int             `json:"iterations"`
	Keys       map[string]Keys `json:"keys"` // by mechanism
	Previous   map[string]Keys `json:"previous,omitempty"`
}

// Keys are RFC 5802's StoredKey and ServerKey.
type Keys struct {
	Stored []byte `json:"stored"`
	Server []byte `json:"server"`
}

// NewVerifier derives a verifier for every SCRAM mechanism.
func NewVerifier(password string) (Verifier, error) {
	return Verifier{Salt: []byte(rand.Text()), Iterations: Iterations}.Rotate(password)
}

// Rotate makes password the current one, and the current one the previous.
func (v Verifier) Rotate(password string) (Verifier, error) {
	v.Keys, v.Previous = map[string]Keys{}, v.Keys
	for mechanism := range Hashes {
		keys, err := v.derive(mechanism, password)
		if err != nil {
			return Verifier{}, err
		}
		v.Keys[mechanism] = keys
	}
	return v, nil
}

// Fingerprint identifies one password of a verifier.
type Fingerprint string

// Current is the fingerprint of the current password.
func (v Verifier) Current() Fingerprint { return fingerprint(v.Keys) }

// Accepts reports whether the password with that fingerprint is still valid.
func (v Verifier) Accepts(f Fingerprint) bool {
	return f != "" && (f.equal(v.Current()) || f.equal(fingerprint(v.Previous)))
}

// Fingerprint returns what the password's fingerprint is under this salt.
func (v Verifier) Fingerprint(password string) Fingerprint {
	keys, _ := v.derive(kafka.ScramSHA256, password) // a failure leaves the empty fingerprint, which nothing accepts
	return Fingerprint(keys.Stored)
}

// Matches reports whether this is the current password.
func (v Verifier) Matches(password string) bool {
	return v.Keys != nil && v.Fingerprint(password).equal(v.Current())
}

// Passwords returns each valid password's keys for a mechanism.
func (v Verifier) Passwords(mechanism string) map[Fingerprint]Keys {
	passwords := map[Fingerprint]Keys{}
	for _, keys := range []map[string]Keys{v.Keys, v.Previous} {
		if keys != nil {
			passwords[fingerprint(keys)] = keys[mechanism]
		}
	}
	return passwords
}

func fingerprint(keys map[string]Keys) Fingerprint {
	return Fingerprint(keys[kafka.ScramSHA256].Stored)
}

func (f Fingerprint) equal(other Fingerprint) bool { return hmac.Equal([]byte(f), []byte(other)) }

// Validate refuses a verifier that is incomplete, or so costly that it would stall sign-ins.
func (v Verifier) Validate() error {
	if v.Iterations < Iterations || v.Iterations > 4*Iterations || v.Keys == nil {
		return fmt.Errorf("a verifier has keys, and %d to %d iterations", Iterations, 4*Iterations)
	}
	for mechanism, hash := range Hashes {
		for _, keys := range v.Passwords(mechanism) {
			if size := hash().Size(); len(keys.Stored) != size || len(keys.Server) != size {
				return fmt.Errorf("the verifier has no keys for %s", mechanism)
			}
		}
	}
	return nil
}

func (v Verifier) derive(mechanism, password string) (Keys, error) {
	// Kafka's clients do not apply SASLprep.
	client, err := Hashes[mechanism].NewClientUnprepped("", password, "")
	if err != nil {
		return Keys{}, err
	}
	stored, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: string(v.Salt), Iters: v.Iterations})
	return Keys{Stored: stored.StoredKey, Server: stored.ServerKey}, err
}
