package topicconfig

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Canonical returns the one spelling that all spellings of a value share, so
// that two values mean the same to a broker if their canonical forms are equal.
// Spellings that only Java takes for numbers are refused.
func Canonical(key, value string) (string, error) {
	value = trim(value)
	switch keys[key].valueType {
	case Integer:
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return "", fmt.Errorf("%s is %q, must be a whole number in ASCII digits", key, value)
		}
		return strconv.FormatInt(n, 10), nil
	case Decimal:
		n, err := strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return "", fmt.Errorf("%s is %q, must be a number", key, value)
		}
		return strconv.FormatFloat(n, 'f', -1, 64), nil
	case Boolean:
		if lower := strings.ToLower(value); lower == "true" || lower == "false" {
			return lower, nil
		}
		return "", fmt.Errorf("%s is %q, must be true or false", key, value)
	case List:
		return strings.Join(Items(value), ","), nil
	}
	return value, nil
}

// Same reports whether a broker reads two spellings as one value.
func Same(key, a, b string) bool {
	canonicalA, errA := Canonical(key, a)
	canonicalB, errB := Canonical(key, b)
	return a == b || errA == nil && errB == nil && canonicalA == canonicalB
}

// Items returns a list value's distinct items, sorted.
func Items(value string) []string {
	if trim(value) == "" {
		return nil
	}
	items := strings.Split(value, ",")
	for i, item := range items {
		items[i] = trim(item)
	}
	slices.Sort(items)
	return slices.Compact(items)
}

// Unlimited reports whether a number means "no limit" for the key.
func Unlimited(key string, n int64) bool {
	switch key {
	case "retention.ms", "retention.bytes":
		return n < 0
	case "local.retention.ms", "local.retention.bytes":
		// -2 inherits the topic's whole retention, which can itself be unlimited.
		return n < 0
	}
	return false
}

// trim removes what Java's String.trim does.
func trim(value string) string {
	return strings.TrimFunc(value, func(r rune) bool { return r <= ' ' })
}
