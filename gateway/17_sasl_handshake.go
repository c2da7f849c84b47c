package gateway

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/gateway/signin"
)

// saslHandshake is answered here: who checks the password depends on the user
// name, which comes only in the next request.
func saslHandshake(s *session, request *kmsg.SASLHandshakeRequest) (*kmsg.SASLHandshakeResponse, error) {
	response := &kmsg.SASLHandshakeResponse{SupportedMechanisms: signin.Mechanisms}
	switch {
	case request.Version == 0:
		// It is advertised only because librdkafka takes its absence to mean no SASL at all.
		response.ErrorCode = kerr.UnsupportedVersion.Code
		return response, lastWords{errors.New("tokens without a Kafka header are not supported; set the client to SASL handshake version 1")}
	case !slices.Contains(signin.Mechanisms, request.Mechanism):
		response.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		return response, lastWords{errors.New("the SASL mechanism is not supported")}
	}
	s.login = &login{mechanism: request.Mechanism}
	return response, nil
}
