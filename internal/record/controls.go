package record

// Format is the encoding of an event source's record values.
type Format string

// The formats that an event source can declare.
const (
	FormatUnknown    Format = "unknown"
	FormatJSON       Format = "json"
	FormatAvroBinary Format = "avro-binary"
	FormatAvroJSON   Format = "avro-json"
)

// Source describes the values in a topic. An empty Format means FormatUnknown.
type Source struct {
	Format Format
	Schema string
}

// Controls says what an option does to records. The JSON tags are the bundle's stored form.
type Controls struct {
	SchemaFiltering bool        `json:"schema_filtering,omitzero"`
	Redactions      []Redaction `json:"redactions,omitempty"`
	RecordKey       *KeyControl `json:"record_key,omitzero"`
	// Headers names the headers that pass.
	Headers []string `json:"headers,omitempty"`
}

// Redaction hides the strings at Path with exactly one of Replace and Hash.
type Redaction struct {
	Path    string  `json:"path"`
	Replace *string `json:"replace,omitzero"`
	Hash    *Hash   `json:"hash,omitzero"`
}

// Hash names an algorithm (SHA-256, SHA-512, HMAC-SHA-256 or HMAC-SHA-512) and, for the HMAC forms, a key.
type Hash struct {
	Algorithm string `json:"algorithm"`
	// Key is a key's name, never the key.
	Key string `json:"key,omitempty"`
}

// KeyControl says what happens to record keys: pass, drop or hash.
type KeyControl struct {
	Action string `json:"action"`
	Hash   *Hash  `json:"hash,omitzero"`
}

// Keys returns the hash key with the given name.
type Keys func(name string) ([]byte, error)
