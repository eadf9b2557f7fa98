// Package redact makes names fit for messages and logs.
package redact

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	emailInName = regexp.MustCompile(`[^/\\]*(@|%40)[^/\\]*`)
	// A pair of decimals, or one with more digits than a time or a version has.
	coordinateInName = regexp.MustCompile(`\d{1,3}[.,]\d{2,}[^\d/]{1,6}\d{1,3}[.,]\d{2,}|(\b|_)\d{1,3}[.,]\d{5,}`)
)

// Printable makes a path or an id fit for a message. People name files after
// email addresses and places, and control characters would drive the terminal.
func Printable(name string) string {
	name = emailInName.ReplaceAllString(name, "[email]")
	return Inert(coordinateInName.ReplaceAllString(name, "[place]"))
}

// Inert replaces only the control characters, for output whose job it is to show personal data.
func Inert(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsGraphic(c) {
			return c
		}
		return '?'
	}, text)
}
