package bundle

// Tenant records that a tenant exists, and who owns it.
type Tenant struct{ standalone }

// Kind is tenant.
func (Tenant) Kind() Kind { return "tenant" }

// A tenant's name is checked where it matters, as part of an index's and a topic's.
func (Tenant) validate(string) error { return nil }

func (t Tenant) admit(write) (Spec, error) { return t, nil }
