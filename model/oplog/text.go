package oplog

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"crumbs/model/day"
)

// The longest texts, in characters.
const (
	MaxName   = 100
	MaxReason = 500
)

// Line trims a name or a reason, and checks that it is one line of at most limit characters.
func Line(text string, limit int) (string, error) {
	text = strings.TrimSpace(text)
	breaksLine := func(c rune) bool { return unicode.In(c, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) }
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) > limit || strings.ContainsFunc(text, breaksLine) {
		return "", fmt.Errorf("must be one line of at most %d characters of UTF-8, with no control characters", limit)
	}
	return text, nil
}

const idMark = "[employee]"

// WithoutIDs takes the employees' ids out of the reason. Each entry does that for those whom
// it concerns, so this is for a command that writes entries about different people.
func (o Operator) WithoutIDs(employees ...string) Operator {
	o.Reason = withoutIDs(o.Reason, employees)
	return o
}

// withoutIDs takes the ids out of a reason wherever they stand as whole words,
// since the log outlives an erasure.
func withoutIDs(reason string, employees []string) string {
	if reason == "" {
		return ""
	}
	ids, longest := map[string]bool{}, 0
	for _, employee := range employees {
		ids[day.Fold(employee)], longest = true, max(longest, len(employee))
	}
	text := []rune(reason)
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (unicode.IsLetter(text[i]) || unicode.IsDigit(text[i]))
	}
	idEnd := func(start int) int {
		for end := min(len(text), start+longest); end > start; end-- {
			if !inWord(start-1) && !inWord(end) && !unicode.IsSpace(text[start]) && !unicode.IsSpace(text[end-1]) && ids[day.Fold(string(text[start:end]))] {
				return end
			}
		}
		return start
	}
	var kept strings.Builder
	for i := 0; i < len(text); {
		if end := idEnd(i); end > i {
			kept.WriteString(idMark)
			i = end
		} else {
			kept.WriteRune(text[i])
			i++
		}
	}
	return kept.String()
}
