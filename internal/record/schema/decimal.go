package schema

import (
	"bytes"
	"cmp"
)

// hugeExponent stands for every exponent above it. A schema's numbers are far smaller, so verdicts stay exact.
const hugeExponent = 1 << 50

// decimal is the exact value 0.digits × 10^point. Its operations take time in proportion
// to the text, where big.Rat would spend minutes and gigabytes on a number like 1e999999999.
type decimal struct {
	sign int
	// digits has no leading or trailing zero, and is empty for zero.
	digits []byte
	point  int64
}

// parseDecimal reads a valid JSON number, keeping its digits in room if they fit.
func parseDecimal(text, room []byte) decimal {
	d := decimal{sign: 1, digits: room[:0]}
	inFraction := false
scan:
	for i, c := range text {
		switch {
		case c == '-':
			d.sign = -1
		case c == '.':
			inFraction = true
		case c == 'e' || c == 'E':
			d.point += parseExponent(text[i+1:])
			break scan
		case c == '0' && len(d.digits) == 0:
			if inFraction {
				d.point--
			}
		default:
			d.digits = append(d.digits, c)
			if !inFraction {
				d.point++
			}
		}
	}
	if d.digits = bytes.TrimRight(d.digits, "0"); len(d.digits) == 0 {
		return decimal{}
	}
	return d
}

func parseExponent(text []byte) int64 {
	var exponent int64
	for _, c := range bytes.TrimLeft(text, "+-") {
		exponent = min(exponent*10+int64(c-'0'), hugeExponent)
	}
	if text[0] == '-' {
		return -exponent
	}
	return exponent
}

func (d decimal) compare(other decimal) int {
	if d.sign != other.sign {
		return cmp.Compare(d.sign, other.sign)
	}
	if d.point != other.point {
		return d.sign * cmp.Compare(d.point, other.point)
	}
	return d.sign * bytes.Compare(d.digits, other.digits)
}

// scale is the power of ten of the last digit.
func (d decimal) scale() int64 { return d.point - int64(len(d.digits)) }

func (d decimal) isInteger() bool { return d.scale() >= 0 }

// maxDivisorDigits keeps the arithmetic of isMultipleOf within a uint64.
const maxDivisorDigits = 18

func (d decimal) isMultipleOf(divisor decimal) bool {
	if d.sign == 0 {
		return true
	}
	zeros := d.scale() - divisor.scale()
	if zeros < 0 {
		return false
	}
	var modulus, remainder uint64
	for _, c := range divisor.digits {
		modulus = modulus*10 + uint64(c-'0')
	}
	for _, c := range d.digits {
		remainder = (remainder*10 + uint64(c-'0')) % modulus
	}
	// A uint64 has fewer than 64 factors of 2 or 5, so further zeros cannot clear the remainder.
	for range min(zeros, 64) {
		remainder = remainder * 10 % modulus
	}
	return remainder == 0
}
