package access

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"sluice.local/terraform-provider-sluice/internal/ibm"
	"sluice.local/terraform-provider-sluice/internal/password"
	"sluice.local/terraform-provider-sluice/internal/problem"
)

var (
	// ErrExists is a creation that found its object there.
	ErrExists = errors.New("it already exists")
	// ErrNotFound is a credential that the back end says it does not have.
	ErrNotFound = errors.New("there is no such credential")
)

// Identity names a credential. Principal pins it, since IAM's names can be
// used again; it is empty until the back end has been asked.
type Identity struct{ Name, Principal string }

// checkIs refuses a principal that is given and is not the one found.
func (id Identity) checkIs(found Identity) error {
	if id.Principal != "" && id != found {
		return problem.At("principal", "the credential %q is %s, not %s", id.Name, found.Principal, id.Principal)
	}
	return nil
}

// Credential is an identity with the ids of its keys: API keys, or SCRAM passwords.
type Credential struct {
	Identity
	Keys, DisabledKeys []string
}

// Permissions is what a credential holds at the back end.
type Permissions struct {
	Identity
	// Lines has every permission, worded as Describe does.
	Lines []string
	// Grants has those that a Grant can express.
	Grants []Grant
}

// Dialect is what can be said of a back end without a connection to it.
type Dialect interface {
	// SignIn says how a credential's clients authenticate.
	SignIn(name string) (mechanism, username string)
	// Describe words the permissions that the grants come to, one by one and sorted.
	Describe(grants []Grant) ([]string, error)
}

// DialectOf returns the dialect of the back end that the settings choose.
func DialectOf(config ibm.Config) Dialect {
	if config.EventStreams == "" {
		return new(Kafka)
	}
	return new(IAM)
}

// BackEnd keeps credentials and their permissions. A write returns once reads
// show it. A creation calls saved as soon as there is something to remember.
type BackEnd interface {
	Dialect
	// CheckName refuses a malformed name, and the provider's own.
	CheckName(name string) error
	CheckPassword(secret string) error
	// CheckImport refuses a credential whose keys would not work as SignIn says.
	CheckImport(found Credential) error
	// CheckGrantee refuses a name that stands for another principal than id's, or
	// for one made by hand while id has none. A name that does not exist yet passes.
	CheckGrantee(ctx context.Context, id Identity) error

	Survey(ctx context.Context) (Survey, error)

	CreateCredential(ctx context.Context, name, secret string, saved func(Credential)) error
	// Rotate makes secret the only key. It calls saved once the new key exists.
	Rotate(ctx context.Context, id Identity, secret string, saved func(Credential)) error
	// RemoveOtherKeys leaves only the credential's Keys.
	RemoveOtherKeys(ctx context.Context, credential Credential) error
	// DeleteCredential removes its permissions too, so that its name inherits none.
	DeleteCredential(ctx context.Context, id Identity) error

	// CreatePolicy refuses what CheckGrantee does.
	CreatePolicy(ctx context.Context, id Identity, grants []Grant, saved func(Identity)) error
	// SetPolicy makes grants all that a credential has. It adds before it removes.
	SetPolicy(ctx context.Context, id Identity, grants []Grant) error
}

// Survey is one listing of a back end, which serves a whole refresh.
type Survey interface {
	// Credential returns what has become of a known credential, or ErrNotFound.
	Credential(ctx context.Context, known Credential) (Credential, error)
	// Permissions returns what a credential holds, or ErrNotFound.
	Permissions(ctx context.Context, id Identity) (Permissions, error)
}

// NewPassword returns a random password that is long enough for an IBM API key.
func NewPassword() string { return password.Generate() + password.Generate() }

// checkName refuses the accounts that the provider signs in with.
func checkName(name string, own []string) error {
	if name != "" && slices.Contains(own, name) {
		return ownAccountError(name)
	}
	return CheckCredentialName(name)
}

func ownAccountError(name string) error {
	return fmt.Errorf("%q is the account that the provider signs in with, which it could lock out; choose another name", name)
}

func noCredentialError(name string) error {
	return fmt.Errorf("%w as %q; give the id of a sluice_service_credential", ErrNotFound, name)
}

func otherBackEndError(id Identity) error {
	return fmt.Errorf("%q is the principal %s, which belongs to the other back end; put ibm.event_streams_instance back as it was when the credential was created", id.Name, id.Principal)
}

// claims has the objects that this process is creating. No back end refuses
// the second of two creations that run at once.
type claims struct{ held sync.Map }

func (c *claims) take(name string) (release func(), err error) {
	if _, taken := c.held.LoadOrStore(name, true); taken {
		return nil, ErrExists
	}
	return func() { c.held.Delete(name) }, nil
}
