package elastic

import (
	"fmt"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/stream"
)

const (
	indexSuffix   = "-batches"
	maxTenantName = 255 - len(indexSuffix)
)

// Name is a tenant's checked name. esapi puts an index's name into the path as it
// is, where "*", "_all" or "a,b" would address other indices, so the client takes no string.
type Name struct{ tenant string }

// ParseName refuses a name that could not be part of both an index's and a topic's.
func ParseName(tenant string) (Name, error) {
	if err := stream.CheckPart(tenant); err != nil {
		return Name{}, err
	}
	if strings.ContainsAny(tenant[:1], "-_") || len(tenant) > maxTenantName {
		return Name{}, fmt.Errorf("%q must begin with a letter or digit, and have at most %d characters", tenant, maxTenantName)
	}
	return Name{tenant}, nil
}

// Tenant is the name as it was given.
func (n Name) Tenant() string { return n.tenant }

// Index is <tenant>-batches.
func (n Name) Index() string { return n.tenant + indexSuffix }

func (n Name) target() []string { return []string{n.Index()} }

// failed names the index in an error.
func (n Name) failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s the index %s: %w", doing, n.Index(), err)
}
