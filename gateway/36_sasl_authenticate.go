package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/gateway/policy"
	"sluice.local/terraform-provider-sluice/gateway/signin"
	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/poll"
)

const failedSignInDelay = 250 * time.Millisecond

// login is a SASL exchange under way.
type login struct {
	mechanism string
	messages  int
	// claim becomes the session's identity only when the exchange has succeeded.
	claim identity
	// step answers a message. It is chosen at the first, which names the user.
	step func(*kmsg.SASLAuthenticateRequest) (*kmsg.SASLAuthenticateResponse, error)
}

// refusal is a failed sign-in whose reason the client may read.
type refusal struct{ error }

func saslAuthenticate(s *session, request *kmsg.SASLAuthenticateRequest) (response *kmsg.SASLAuthenticateResponse, err error) {
	l := s.login
	if l == nil {
		return &kmsg.SASLAuthenticateResponse{ErrorCode: kerr.IllegalSaslState.Code}, lastWords{errors.New("sent without a handshake")}
	}
	if l.messages++; l.step == nil {
		err = s.beginLogin(request.SASLAuthBytes)
	}
	if err == nil {
		response, err = l.step(request)
	}
	if _, refused := errors.AsType[refusal](err); refused {
		s.metrics.failedSignIns.Inc()
		_ = poll.Sleep(s.ctx, failedSignInDelay)
		response = &kmsg.SASLAuthenticateResponse{ErrorCode: kerr.SaslAuthenticationFailed.Code, ErrorMessage: new("Authentication failed: " + err.Error())}
		// The claimed name is not logged: people type passwords there.
		return response, lastWords{fmt.Errorf("sign-in refused: %w", err)}
	}
	if err != nil || !signin.Succeeded(l.mechanism, l.messages, response.SASLAuthBytes) {
		return response, err
	}
	s.login = nil
	return response, s.admit(l.claim)
}

// beginLogin decides who checks the client's proof.
func (s *session) beginLogin(first []byte) error {
	user, err := signin.Username(s.login.mechanism, first)
	if err != nil {
		return refusal{err}
	}
	name, claimsApplication := strings.CutPrefix(user, bundle.ApplicationUserPrefix)
	current := s.policies.Current()
	switch {
	case s.login.mechanism == kafka.OAuthBearer && s.acceptToken(current, first):
		return outdated(current)
	case s.login.mechanism != kafka.OAuthBearer && claimsApplication:
		s.checkPassword(current, name)
		return outdated(current)
	case claimsApplication || s.application != nil:
		// Rules must not take it for an application, and a subscriber's connection to the broker is the gateway's own.
		return refusal{signin.ErrRefused}
	}
	return s.relayLogin(user)
}

func (s *session) checkPassword(current *policy.Policy, name string) {
	l, verifier := s.login, signin.Decoy(current.BundleID, name)
	if application := current.Application(name); application != nil && application.Verifier != nil {
		l.claim, verifier = subscriberIdentity(application, guardrail.AuthType(l.mechanism)), *application.Verifier
	}
	exchange := signin.Verify(l.mechanism, verifier)
	l.step = func(request *kmsg.SASLAuthenticateRequest) (*kmsg.SASLAuthenticateResponse, error) {
		reply, err := exchange.Step(request.SASLAuthBytes)
		if l.claim.password = exchange.Proven; err != nil {
			return nil, refusal{err}
		}
		return &kmsg.SASLAuthenticateResponse{SASLAuthBytes: reply}, nil
	}
}

// acceptToken reports whether the token is a valid one of an application. Any other
// goes to the broker, so that a refusal does not tell which subjects are applications.
func (s *session) acceptToken(current *policy.Policy, first []byte) bool {
	token, err := signin.ParseToken(first)
	declared := bundle.Identity{Proof: bundle.ByToken, Subject: bundle.Subject{Issuer: token.Issuer, Subject: token.Subject}}
	application := current.ApplicationOf(declared)
	if err != nil || application == nil {
		return false
	}
	expiry, err := s.issuers.Verify(s.ctx, token)
	if err != nil {
		s.logs.session.Warn("an application's token is not valid", "application", application.Name, "reason", err)
		return false
	}
	l := s.login
	l.claim = subscriberIdentity(application, guardrail.AuthType(l.mechanism))
	l.claim.declared, l.claim.expiry = declared, expiry
	l.step = func(*kmsg.SASLAuthenticateRequest) (*kmsg.SASLAuthenticateResponse, error) {
		return &kmsg.SASLAuthenticateResponse{SessionLifetimeMillis: max(time.Until(expiry).Milliseconds(), 1)}, nil
	}
	return true
}

// relayLogin leaves the exchange to the broker, on a connection that has nothing of the gateway's identity.
func (s *session) relayLogin(user string) error {
	l := s.login
	l.claim = identity{principal: user, authType: guardrail.AuthType(l.mechanism)}
	l.step = func(request *kmsg.SASLAuthenticateRequest) (*kmsg.SASLAuthenticateResponse, error) {
		response, err := request.RequestWith(s.ctx, s)
		if err != nil {
			return nil, err
		}
		return response, l.brokerRefusal(kafka.Error(response.ErrorCode, response.ErrorMessage))
	}
	if s.upstream == nil {
		if err := s.connect(s.kafka.WithoutIdentity()); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(s.ctx, signInTimeout)
	defer cancel()
	return l.brokerRefusal(s.upstream.Handshake(ctx, l.mechanism))
}

func (l *login) brokerRefusal(err error) error {
	_, answered := errors.AsType[*kerr.Error](err)
	switch {
	case !answered:
		return err
	case l.mechanism == kafka.OAuthBearer:
		return refusal{fmt.Errorf("the token is no valid one of an application (check its issuer, subject, audience and expiry), and the broker says: %w", err)}
	}
	return refusal{err}
}
