package gpx

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"unsafe"
)

// mostDigits is how many decimal digits always fit an int64.
const mostDigits = 18

var powersOfTen = func() (powers [mostDigits + 1]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

// parseNumber reads a decimal number with a point or a comma, or gives NaN. The
// result is the nearest float64, as strconv's is.
func parseNumber(text []byte) float64 {
	start, sign := 0, 1.0
	if len(text) > 0 && text[0] == '-' {
		start, sign = 1, -1
	}
	head := text[:min(len(text), start+mostDigits+len("."))]
	mantissa, end := readDigits(head, start, 0)
	if end == start || end-start > mostDigits || end < len(text) && text[end] != '.' && text[end] != ',' {
		return convert(text)
	}
	start = min(end+1, len(head))
	for end = start; end+4 <= len(head); end += 4 {
		four, ok := fourDigits(head[end:])
		if !ok {
			break
		}
		mantissa = mantissa*10_000 + four
	}
	mantissa, end = readDigits(head, end, mantissa)
	scale := powersOfTen[end-start]
	if end == len(text) && mantissa < 1<<52 { // both are exact as floats, so the quotient is rounded once
		return sign * (float64(mantissa) / float64(int64(scale)))
	}
	number := divide(uint64(mantissa), scale)
	// Further digits can only move the number to the next mantissa.
	if _, last := readDigits(text, end, 0); last < len(text) || last > end && number != divide(uint64(mantissa)+1, scale) {
		return convert(text)
	}
	return sign * number
}

// divide takes one of the powersOfTen, and rounds only once even where the
// dividend does not fit a float64.
func divide(dividend, divisor uint64) float64 {
	const quotientBits, exponentBias, fractionBits = 62, 1023, 52
	if dividend < 1<<fractionBits {
		return float64(int64(dividend)) / float64(int64(divisor))
	}
	up, down := bits.LeadingZeros64(dividend), bits.LeadingZeros64(divisor)
	dividend <<= up
	quotient, remainder := bits.Div64(dividend>>(64-quotientBits), dividend<<quotientBits, divisor<<down)
	if remainder != 0 {
		quotient |= 1 // so that just over a half is not taken for a tie
	}
	return float64(int64(quotient)) * math.Float64frombits(uint64(exponentBias-quotientBits-up+down)<<fractionBits)
}

// fourDigits reads them in one step.
func fourDigits(text []byte) (value int64, ok bool) {
	digits := binary.LittleEndian.Uint32(text) ^ 0x30303030
	pairs := (digits*10 + digits>>8) & 0x00ff00ff
	return int64(pairs * (100<<16 + 1) >> 16), (digits|(digits+0x06060606))&0xf0f0f0f0 == 0
}

func readDigits(text []byte, i int, value int64) (extended int64, end int) {
	for ; uint(i) < uint(len(text)); i++ {
		digit := int64(text[i]) - '0'
		if uint64(digit) > 9 {
			break
		}
		value = value*10 + digit
	}
	return value, i
}

// convert leaves exponents and other rare forms to strconv, but keeps from it what
// only Go calls a number: hexadecimal, underscores, Inf.
func convert(text []byte) float64 {
	var room [64]byte
	plain := bytes.TrimSpace(appendASCII(room[:0], unescape(text)))
	for i, c := range plain {
		switch {
		case isDigit(c), c == '.', c == '-', c == '+', c == 'e', c == 'E':
		case c == ',':
			plain[i] = '.'
		default:
			return math.NaN()
		}
	}
	// A copy would allocate, and strconv keeps no reference.
	number, err := strconv.ParseFloat(unsafe.String(unsafe.SliceData(plain), len(plain)), 64)
	if err != nil {
		return math.NaN()
	}
	return number
}

// parseMetres allows the unit after the number.
func parseMetres(text []byte) float64 { return parseNumber(bytes.TrimSuffix(text, []byte("m"))) }

func isDigit(c byte) bool { return c-'0' <= 9 }
