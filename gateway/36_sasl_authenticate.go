package gateway

import (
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

// login is a SASL exchange under way. Its user is only a claim.
type login struct {
	mechanism string
	rounds    int
	user      string
	// Set for an application, whose password the gateway checks itself.
	verify      signin.Exchange
	application *policy.Application
}

// refusal is a failed sign-in whose reason the client may read.
type refusal struct{ error }

func saslAuthenticate(s *session, request *kmsg.SASLAuthenticateRequest) (*kmsg.SASLAuthenticateResponse, error) {
	if s.login == nil {
		return &kmsg.SASLAuthenticateResponse{ErrorCode: kerr.IllegalSaslState.Code}, lastWords{errors.New("sent without a handshake")}
	}
	response, err := s.loginStep(request)
	if _, refused := errors.AsType[refusal](err); refused {
		_ = poll.Sleep(s.ctx, failedSignInDelay)
		response = &kmsg.SASLAuthenticateResponse{ErrorCode: kerr.SaslAuthenticationFailed.Code, ErrorMessage: new("Authentication failed: " + err.Error())}
		// The claimed name is not logged: people type passwords there.
		return response, lastWords{fmt.Errorf("sign-in refused: %w", err)}
	}
	if err != nil {
		return nil, err
	}
	if s.login.rounds++; s.login.rounds < signin.Rounds(s.login.mechanism) {
		return response, nil
	}
	return response, s.admit()
}

func (s *session) loginStep(request *kmsg.SASLAuthenticateRequest) (*kmsg.SASLAuthenticateResponse, error) {
	if s.login.rounds == 0 {
		if err := s.beginLogin(request.SASLAuthBytes); err != nil {
			return nil, err
		}
	}
	if s.login.verify != nil {
		reply, err := s.login.verify(request.SASLAuthBytes)
		if err != nil {
			return nil, refusal{err}
		}
		return &kmsg.SASLAuthenticateResponse{SASLAuthBytes: reply}, nil
	}
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	if err := kafka.Error(response.ErrorCode, response.ErrorMessage); err != nil {
		return nil, refusal{err}
	}
	return response, nil
}

// beginLogin decides, by the user's name, who checks the password.
func (s *session) beginLogin(first []byte) (err error) {
	if s.login.user, err = signin.Username(s.login.mechanism, first); err != nil {
		return refusal{err}
	}
	if s.principal != "" && s.login.user != s.principal {
		return refusal{errors.New("a connection cannot change its user")}
	}

	if name, isApplication := strings.CutPrefix(s.login.user, bundle.ApplicationUserPrefix); isApplication {
		current := s.policies.Current()
		if current.Outdated != nil {
			// Not a refusal, which clients would not retry.
			return fmt.Errorf("subscribers are not being served: %w", current.Outdated)
		}
		verifier := signin.Decoy(current.BundleID, name)
		if s.login.application = current.Application(name); s.login.application != nil {
			verifier = s.login.application.Verifier
		}
		s.login.verify = signin.Verify(s.login.mechanism, verifier)
		return nil
	}

	if s.upstream == nil {
		if err := s.connect(s.kafka.WithoutIdentity()); err != nil {
			return err
		}
	}
	err = s.upstream.Handshake(s.ctx, s.login.mechanism)
	if _, answered := errors.AsType[*kerr.Error](err); answered {
		return refusal{err}
	}
	return err
}

// admit turns a claim that has been proven into the session's identity.
func (s *session) admit() error {
	proven := s.login
	if proven.verify != nil {
		if proven.application == nil {
			return signin.ErrRefused
		}
		if err := s.connect(s.kafka); err != nil {
			return err
		}
		if err := s.upstream.SignIn(s.ctx); err != nil {
			return fmt.Errorf("the gateway cannot sign in at the broker: %w", err)
		}
	}
	s.login, s.principal, s.authType, s.application = nil, proven.user, guardrail.AuthType(proven.mechanism), proven.application
	return s.socket.SetDeadline(time.Time{})
}
