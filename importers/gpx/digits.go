package gpx

import (
	"unicode"
	"unicode/utf8"
)

// appendASCII respells a time or number that a phone formatted for its user's language:
// with the digits of any script, any kind of space, and marks of direction.
func appendASCII(plain, text []byte) []byte {
	for _, c := range string(text) {
		switch {
		case unicode.IsDigit(c):
			plain = append(plain, '0'+digitValue(c))
		case unicode.IsSpace(c):
			plain = append(plain, ' ')
		case unicode.Is(unicode.Cf, c): // invisible
		case unicode.Is(unicode.Dash, c):
			plain = append(plain, '-')
		case c == '\u066b': // the Arabic decimal separator
			plain = append(plain, '.')
		case '\uff01' <= c && c <= '\uff5e': // the full-width forms of ASCII
			plain = append(plain, byte(c-'\uff01'+'!'))
		default:
			plain = utf8.AppendRune(plain, c)
		}
	}
	return plain
}

// digitValue relies on Unicode listing each script's digits together, from zero to nine.
func digitValue(digit rune) byte {
	first := digit
	for unicode.IsDigit(first - 1) {
		first--
	}
	return byte((digit - first) % 10)
}
