package kafka

import "github.com/twmb/franz-go/pkg/kerr"

// Error turns a response's code and message into an error that matches the
// kerr value under errors.Is. It is nil for code 0.
func Error(code int16, message *string) error {
	if code == 0 {
		return nil
	}
	if message == nil || *message == "" {
		return kerr.ErrorForCode(code)
	}
	return &brokerError{cause: kerr.TypedErrorForCode(code), message: *message}
}

type brokerError struct {
	cause   *kerr.Error
	message string
}

func (e *brokerError) Error() string { return e.cause.Message + ": " + e.message }
func (e *brokerError) Unwrap() error { return e.cause }
