package redact

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Escape writes as \uXXXX each character that a terminal would obey or hide, but
// for newlines and tabs. JSON keeps its meaning, as it can hold them only in strings.
func Escape(text []byte) []byte {
	return escape(text, func(b []byte, c rune) []byte {
		for _, unit := range utf16.AppendRune(nil, c) {
			b = fmt.Appendf(b, `\u%04x`, unit)
		}
		return b
	})
}

// EscapeXML is Escape for XML.
func EscapeXML(text []byte) []byte {
	return escape(text, func(b []byte, c rune) []byte { return fmt.Appendf(b, "&#x%X;", c) })
}

func escape(text []byte, appendEscaped func([]byte, rune) []byte) []byte {
	escaped := make([]byte, 0, len(text))
	for len(text) > 0 {
		c, size := utf8.DecodeRune(text)
		if unicode.IsGraphic(c) || c == '\n' || c == '\t' {
			// A byte that is not UTF-8 becomes U+FFFD. Some terminals obey a lone 0x9B.
			escaped = utf8.AppendRune(escaped, c)
		} else {
			escaped = appendEscaped(escaped, c)
		}
		text = text[size:]
	}
	return escaped
}

// Escaping applies Escape to each write, which must hold whole characters.
type Escaping struct{ To io.Writer }

func (w Escaping) Write(text []byte) (int, error) {
	if _, err := w.To.Write(Escape(text)); err != nil {
		return 0, err
	}
	return len(text), nil
}

// Cell keeps a spreadsheet from taking text for a formula.
func Cell(text string) string {
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
