// Package jwt reads what a token claims. It checks no signature, so a claim
// proves nothing until the token has been verified elsewhere.
package jwt

import (
	"encoding/base64"
	"encoding/json"
	"strings"
)

// Claims decodes a token's payload, and reports whether the token has one.
func Claims[T any](token string) (claims T, ok bool) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return claims, false
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	ok = err == nil && json.Unmarshal(payload, &claims) == nil
	return claims, ok
}
