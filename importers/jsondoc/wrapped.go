package jsondoc

import (
	"bytes"
	"regexp"
	"sync"

	"crumbs/model/outcome"
)

// Days inside a wrapper that Read does not know are rejected. If they were passed
// over as documents of another kind, they would be lost without a word.

var errWrapped = &outcome.Fault{
	Reason: outcome.UnsupportedFormat, Cause: "it holds days inside a wrapper that crumbs does not read",
	Fix: "save the days as a plain list or one to a line: in SQL++ with SELECT RAW, or with " +
		"`jq -c '.. | objects | select(.type == \"tracking\")' FILE`",
}

// Quotes may be escaped, as in a document that was saved as a string.
var (
	dayType  = compiled(`type\\*"\s*:\s*\\*"tracking\\*"`)
	dayPoint = compiled(`tracking\\*"\s*:(\s|\\n)*\{(\s|\\n)*\\*"\d+\\*"\s*:\s*\[`)
)

// compiled waits for the first use, to keep the program's start quick.
func compiled(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func containsDay(text []byte) bool {
	return bytes.Contains(text, []byte("tracking")) && dayType().Match(text) && dayPoint().Match(text)
}

// wrapsDays reports whether the item just read has a day with points somewhere
// inside it, and neither is that day nor is the row of it.
func (s *stream) wrapsDays() bool {
	body := &s.outer
	if s.hasInner && s.outer.isRow() {
		body = &s.inner
	}
	return len(body.Points) == 0 && string(unquote(body.get("type"))) != "tracking" && containsDay(s.text[:s.at])
}
