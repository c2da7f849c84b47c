package record

import (
	"bytes"
	"strconv"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/record/digest"
)

// hashing is a Hash with its key at hand.
type hashing struct {
	algorithm digest.Algorithm
	key       []byte
}

func compileHash(hash Hash, keys Keys) (*hashing, error) {
	algorithm, ok := digest.Lookup(hash.Algorithm)
	switch {
	case !ok:
		return nil, problem.At("algorithm", "%q is not a hash algorithm; use one of %s", hash.Algorithm, strings.Join(digest.Names(), ", "))
	case !algorithm.Keyed && hash.Key != "":
		return nil, problem.At("key", "%s takes no key; use HMAC-%[1]s, or remove the key", algorithm.Name)
	case !algorithm.Keyed:
		return &hashing{algorithm: algorithm}, nil
	case hash.Key == "":
		return nil, problem.At("key", "%s needs a key; give the name of one that the gateway holds", algorithm.Name)
	case keys == nil:
		return nil, problem.At("key", "the key %q is not available: no keys are configured", hash.Key)
	}
	key, err := keys(hash.Key)
	if err != nil {
		return nil, problem.At("key", "the key %q is not available: %v", hash.Key, err)
	}
	if len(key) < digest.MinKeySize {
		return nil, problem.At("key", "the key %q is too short; give it %d bytes or more", hash.Key, digest.MinKeySize)
	}
	return &hashing{algorithm: algorithm, key: bytes.Clone(key)}, nil
}

func (h *hashing) newHasher() *digest.Hasher { return h.algorithm.New(h.key) }

// samples returns hashes to try against a schema: each hex digit repeated, and mixed ones.
// They do not depend on the key, so that the plan and the gateway reach the same verdict.
func (h *hashing) samples() [][]byte {
	const mixed = 64
	hasher := h.algorithm.New(make([]byte, digest.MinKeySize))
	var samples [][]byte
	for i := range mixed {
		samples = append(samples, hasher.AppendHex(nil, []byte(strconv.Itoa(i))))
	}
	for _, digit := range []byte("0123456789abcdef") {
		samples = append(samples, bytes.Repeat([]byte{digit}, len(samples[0])))
	}
	return samples
}
