package day

import "strings"

// SpellingKey is the same for ids that differ only in what Fold removes, or in
// the zeros that lead a number, which spreadsheets drop: 00417 and 417, E-007 and e-7.
func SpellingKey(employee string) string {
	key, _ := SplitZeros(Fold(employee))
	return key
}

// SplitZeros takes the leading zeros out of an id, and gives how many each of its numbers had.
func SplitZeros(employee string) (bare string, zeros []byte) {
	kept := make([]byte, 0, len(employee))
	for i := range len(employee) {
		if startsNumber(employee, i) {
			zeros = append(zeros, 0)
		}
		leads := len(kept) == 0 || !isDigit(kept[len(kept)-1])
		if employee[i] == '0' && leads && i+1 < len(employee) && isDigit(employee[i+1]) {
			zeros[len(zeros)-1]++
		} else {
			kept = append(kept, employee[i])
		}
	}
	return string(kept), zeros
}

// JoinZeros undoes SplitZeros.
func JoinZeros(bare string, zeros []byte) string {
	var id strings.Builder
	for i := range len(bare) {
		if startsNumber(bare, i) && len(zeros) > 0 {
			id.WriteString(strings.Repeat("0", int(zeros[0])))
			zeros = zeros[1:]
		}
		id.WriteByte(bare[i])
	}
	return id.String()
}

func startsNumber(id string, i int) bool { return isDigit(id[i]) && (i == 0 || !isDigit(id[i-1])) }

// NearSpelling reports whether two ids differ only by leading zeros. Ids that
// Fold makes equal are one id, and so are not near spellings.
func NearSpelling(a, b string) bool {
	return a != b && Fold(a) != Fold(b) && SpellingKey(a) == SpellingKey(b)
}

// WithMoreZeros gives the ids that become this one when one of their numbers loses
// leading zeros, up to as many as a personnel number has.
func WithMoreZeros(employee string) (ids []string) {
	const mostZeros = 12
	for i := range len(employee) {
		if startsNumber(employee, i) {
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
