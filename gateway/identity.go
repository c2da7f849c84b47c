package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sluice.local/terraform-provider-sluice/gateway/policy"
	"sluice.local/terraform-provider-sluice/gateway/signin"
	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/internal/password"
)

const (
	anonymousPrincipal  = "ANONYMOUS"
	certificateAuthType = "mtls"
)

// identity is who a client has proven to be. It is zero until then.
type identity struct {
	principal string
	authType  string

	// The rest is for subscribers. A relayed client's sign-in is the broker's to expire.
	application *policy.Application // as it was then
	password    password.Fingerprint
	declared    bundle.Identity // if it did not use a password
	expiry      time.Time       // zero for a password, which lasts until it is withdrawn
}

func subscriberIdentity(application *policy.Application, authType string) identity {
	return identity{principal: bundle.ApplicationUserPrefix + application.Name, authType: authType, application: application}
}

// stillProves reports whether the application still accepts what the client signed in with.
func (i identity) stillProves(current *policy.Policy, application *policy.Application) bool {
	if i.password != "" {
		return application.Verifier != nil && application.Verifier.Accepts(i.password)
	}
	return current.ApplicationOf(i.declared) == application
}

func (i identity) expired() error {
	if !i.expiry.IsZero() && time.Now().After(i.expiry) {
		return errors.New("the token or certificate has expired")
	}
	return nil
}

func (i identity) caller() caller {
	switch {
	case i.application != nil:
		return subscriberCaller
	case i.principal != "":
		return relayedCaller
	}
	return unknownCaller
}

// outdated is no refusal, which clients would not retry: it only closes the connection.
func outdated(current *policy.Policy) error {
	if current.Outdated != nil {
		return fmt.Errorf("subscribers are not being served: %w", current.Outdated)
	}
	return nil
}

// requireIdentity lets in a client that has not used SASL, by its certificate or as anonymous.
func (s *session) requireIdentity() error {
	if s.principal != "" {
		return s.expired()
	}
	if s.certificate != nil {
		declared := signin.CertificateIdentity(s.certificate)
		if application := s.policies.Current().ApplicationOf(declared); application != nil {
			proven := subscriberIdentity(application, certificateAuthType)
			proven.declared, proven.expiry = declared, s.certificate.NotAfter
			return s.admit(proven)
		}
		if !s.allowAnonymous {
			return fmt.Errorf("no application declares the certificate with the issuer %q and the subject %q", declared.Issuer, declared.Subject.Subject)
		}
	}
	if !s.allowAnonymous {
		return errors.New("sent before signing in; configure SASL in the client")
	}
	if err := s.connect(s.kafka.WithoutIdentity()); err != nil {
		return err
	}
	return s.admit(identity{principal: anonymousPrincipal, authType: guardrail.AuthType("")})
}

// admit makes a proven identity the session's. Only here does a connection get the gateway's own account.
func (s *session) admit(proven identity) error {
	if s.principal != "" {
		if proven.principal != s.principal || proven.caller() != s.caller() || s.application != nil && proven.application.UID != s.application.UID {
			return errors.New("a connection cannot change its user")
		}
	} else if proven.application != nil {
		if err := s.connect(s.kafka); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(s.ctx, signInTimeout)
		defer cancel()
		if err := s.upstream.SignIn(ctx); err != nil {
			return fmt.Errorf("the gateway cannot sign in at the broker: %w", err)
		}
	}
	s.identity = proven
	return s.socket.SetDeadline(time.Time{})
}
