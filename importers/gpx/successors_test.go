package gpx

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestRememberedTagsReadAsFreshOnesDo(t *testing.T) {
	pieces := []string{
		"<a>", "<a>", "</a>", "<A>", "<ab>", "<a/>", "<a:b>", "<a:", "<a", `<a x="1">`, `<a x="1"`, `<a x="`, "<trkpt ", "</trkpt>", "<", "</",
		" ", "\n  ", strings.Repeat(" ", 70), "<" + strings.Repeat("n", 90) + ">", "text", "<!-- c -->", "\x00", "\v",
	}
	random := rand.New(rand.NewPCG(1, 2))
	var tags successors
	for range 300 {
		var round, input []byte
		for range 1 + random.IntN(5) {
			round = append(round, pieces[random.IntN(len(pieces))]...)
		}
		for range 20 {
			input = append(append(input, bytes.Repeat(round, 3)...), pieces[random.IntN(len(pieces))]...)
		}
		fresh, remembering := scannerOver(input), scannerOver(input)
		for want := noToken; want != endOfInput; {
			want = fresh.next()
			got, a, b := tags.next(&remembering), &remembering.tag, &fresh.tag
			if got != want || remembering.pos != fresh.pos || (want == startTag || want == endTag) &&
				(a.name != b.name || !bytes.Equal(a.written, b.written) || a.empty != b.empty || a.junk != b.junk || a.broken != b.broken || len(a.attributes) != len(b.attributes)) {
				t.Fatalf("up to %d of %q: got %v %+v, want %v %+v", fresh.pos, input, got, a, want, b)
			}
		}
	}
}
