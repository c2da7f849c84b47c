// Package digest computes the hashes that stand in for hidden text.
package digest

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
)

// MinKeySize is the length in bytes of the shortest key that a keyed algorithm may be given.
const MinKeySize = 32

// Algorithm is one way to hash.
type Algorithm struct {
	Name  string
	Keyed bool
	base  func() hash.Hash
}

var algorithms = []Algorithm{
	{Name: "HMAC-SHA-256", Keyed: true, base: sha256.New},
	{Name: "HMAC-SHA-512", Keyed: true, base: sha512.New},
	{Name: "SHA-256", base: sha256.New},
	{Name: "SHA-512", base: sha512.New},
}

// Lookup finds an algorithm by its exact name.
func Lookup(name string) (Algorithm, bool) {
	for _, algorithm := range algorithms {
		if algorithm.Name == name {
			return algorithm, true
		}
	}
	return Algorithm{}, false
}

// Names lists the algorithms, the keyed ones first.
func Names() []string {
	names := make([]string, len(algorithms))
	for i, algorithm := range algorithms {
		names[i] = algorithm.Name
	}
	return names
}

// Hasher hashes without allocating, for one goroutine.
type Hasher struct {
	hash hash.Hash
	sum  [sha512.Size]byte
}

// New makes a hasher. Only the keyed algorithms use key.
func (a Algorithm) New(key []byte) *Hasher {
	if a.Keyed {
		return &Hasher{hash: hmac.New(a.base, key)}
	}
	return &Hasher{hash: a.base()}
}

// AppendHex appends the hash of text to dst, in lowercase hex.
func (h *Hasher) AppendHex(dst, text []byte) []byte {
	h.hash.Reset()
	h.hash.Write(text)
	return hex.AppendEncode(dst, h.hash.Sum(h.sum[:0]))
}
