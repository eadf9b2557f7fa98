package redact_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"crumbs/model/redact"
)

func TestEscapedJSONMeansTheSameAndShowsOnlyText(t *testing.T) {
	var all strings.Builder
	for _, plane := range []rune{0, 0xE0000} {
		for c := range rune(0x10000) {
			all.WriteRune(plane + c)
		}
	}
	text, _ := json.Marshal(all.String())
	escaped := redact.Escape(text)
	var back string
	if err := json.Unmarshal(escaped, &back); err != nil || back != all.String() {
		t.Errorf("the string changed (%v)", err)
	}
	for _, c := range string(escaped) {
		if unicode.In(c, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			t.Fatalf("%U is left raw", c)
		}
	}
}

func TestEscapeKeepsOrdinaryText(t *testing.T) {
	const want = "Zoë 山田\t\\u009b\\u000d\ufffd\n"
	if got := string(redact.Escape([]byte("Zoë 山田\t\u009b\r\x9b\n"))); got != want {
		t.Errorf("got %q", got)
	}
}
