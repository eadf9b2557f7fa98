package roster

import (
	"errors"
	"slices"
	"strings"
	"unicode"
)

// splitIDs reads a cell of former ids. A space or a slash separates them only if the
// pieces look like the current id: "T 12" must not give someone's days under 12 to an erasure.
func splitIDs(cell, current string) (ids []string, err error) {
	if mangledNumber.MatchString(cell) {
		return nil, errMangledID
	}
	separates := func(c rune) bool { return (unicode.IsSpace(c) || c == '/') && !strings.ContainsRune(current, c) }
	for item := range strings.FieldsFuncSeq(cell, func(c rune) bool { return strings.ContainsRune(",;|\n", c) }) {
		pieces := slices.DeleteFunc(strings.FieldsFunc(clean(item), separates), func(piece string) bool {
			return marksAlone(piece) || piece == "&" || piece == "and"
		})
		if len(pieces) > 1 && slices.ContainsFunc(pieces, func(piece string) bool { return !looksLike(piece, current) }) {
			return nil, errors.New("it is unclear whether this is one id or several; separate ids with commas, and leave remarks out")
		}
		ids = append(ids, pieces...)
	}
	return ids, nil
}

func looksLike(a, b string) bool {
	return strings.ContainsFunc(a, unicode.IsLetter) == strings.ContainsFunc(b, unicode.IsLetter) &&
		strings.ContainsFunc(a, unicode.IsDigit) == strings.ContainsFunc(b, unicode.IsDigit)
}
