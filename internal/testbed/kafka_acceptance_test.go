//go:build acceptance

package testbed_test

import (
	"testing"

	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func TestRealKafkaSignsInAndAuthorizes(t *testing.T) {
	checkSignInAndACLs(t, acctest.Kafka(t))
}
