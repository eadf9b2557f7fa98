package day

import "strings"

// SpellingKey is the same for ids that differ only in what Fold removes, or in
// the zeros that lead a number, which spreadsheets drop: 00417 and 417, E-007 and e-7.
func SpellingKey(employee string) string {
	folded := Fold(employee)
	key := make([]byte, 0, len(folded))
	for i := range len(folded) {
		startsNumber := len(key) == 0 || !isDigit(key[len(key)-1])
		if folded[i] == '0' && startsNumber && i+1 < len(folded) && isDigit(folded[i+1]) {
			continue
		}
		key = append(key, folded[i])
	}
	return string(key)
}

// NearSpelling reports whether two ids differ only by leading zeros. Ids that
// Fold makes equal are one id, and so are not near spellings.
func NearSpelling(a, b string) bool {
	return Fold(a) != Fold(b) && SpellingKey(a) == SpellingKey(b)
}

// WithMoreZeros gives the ids that become this one when one of their numbers loses
// leading zeros, up to as many as a personnel number has.
func WithMoreZeros(employee string) (ids []string) {
	const mostZeros = 12
	for i := range len(employee) {
		if isDigit(employee[i]) && (i == 0 || !isDigit(employee[i-1])) {
			for zeros := range mostZeros {
				ids = append(ids, employee[:i]+strings.Repeat("0", zeros+1)+employee[i:])
			}
		}
	}
	return ids
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// SharedDigits gives digits that are in every id with this SpellingKey, and "" if it has none.
func SharedDigits(key string) (longest string) {
	for number := range strings.FieldsFuncSeq(key, func(r rune) bool { return r < '0' || r > '9' }) {
		if len(number) > len(longest) {
			longest = number
		}
	}
	return longest
}
