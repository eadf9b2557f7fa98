package jsondoc_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"crumbs/importers"
	"crumbs/importers/jsondoc"
	"crumbs/model/outcome"
)

func TestEveryShapeHoweverSaved(t *testing.T) {
	for _, l := range layouts {
		text := l.join(l.items()...)
		indented := l.join(pretty(l.item("a")), pretty(l.item("b")), pretty(l.item("c")))
		if l.open != "" {
			indented = pretty(text)
		}
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(indented)
		for _, saved := range []string{
			text, indented, utf16, "\uFEFF\n" + text, strings.ReplaceAll(text, "\n", ""), strings.ReplaceAll(indented, "\n", "\r\n\r\n"),
		} {
			expect(t, saved, readFrom(iotest.OneByteReader(strings.NewReader(saved)), ""), l.notes()...)
			if !jsondoc.Sniff([]byte(saved)) {
				t.Errorf("not recognised: %s", saved)
			}
		}
		expect(t, "joined: "+text, read(text+"\uFEFF"+text), slices.Repeat(l.notes(), 2)...)
	}
}

func TestSniffRefusesOtherText(t *testing.T) {
	for _, head := range []string{"", " ", "[INFO] up", "[1,2]", "[] x", `{\rtf1`, "{'a':1}", "<gpx>", `"a","b"`} {
		if jsondoc.Sniff([]byte(head)) {
			t.Errorf("%q was recognised", head)
		}
	}
}

func TestWhatIsNoDocument(t *testing.T) {
	a := document("a")
	for text, want := range map[string][]string{
		"":                           nil,
		" [ ] ":                      nil,
		`{"rows":[],"total_rows":0}`: nil,
		`{"seq":1,"id":"track:a","deleted":true,"doc":{}}`:                                 {"deleted"},
		`{"seq":1,"id":"track:a","removed":["x"]}`:                                         {"deleted"},
		`{"seq":1,"id":"track:a","revoked":true}`:                                          {"deleted"},
		`{"doc":` + a + `,"id":"track:a","removed":[ ]}`:                                   {"a/2 as track:a"},
		`{"doc":` + a + `,"id":"track:a","removed":["x"]}`:                                 {"a/2 as track:a"},
		`{"seq":1,"id":"track:a","removed":["x"],"doc":{"_id":"track:a","_removed":true}}`: {"deleted"},
		`{"error":"Unauthorized","reason":"Login required"}`:                               {"file unreadable"},
		a + `{"error":"not_found","reason":"missing"}` + a:                                 {"a/2", "a/2", "file unreadable"},
		`{"message":"Forbidden"}`:                                                          {"file unreadable"},
		`{"title":"Bad Gateway","status":502}`:                                             {"file unreadable"},
		`{"message":"done","status":200}`:                                                  {"foreign"},
		`{"error":null,"status":"ok"}`:                                                     {"foreign"},
		`{"seq":1,"id":"_user/a","changes":[]}`:                                            {"not-tracking"},
		`{"rows":[{"key":"track:a","id":"track:a","value":{}}]}`:                           {"unreadable at 1"},
		`{"rows":[{"key":"track:a","error":"x","status":403}]}`:                            {"unreadable at 1"},
		`{"results":[{"passed":true},{"passed":false}],"job":"a"}`:                         {"foreign"},
		`{"rows":[{},` + allDocsRow("a") + `]}`:                                            {"foreign", "a/2 as track:a"},
		`{"rows":[1,2]}`:                                                                   {"foreign"},
		`{"rows":[],` + a[1:]:                                                              {"a/2"},
		"42\n[1,2]\n" + a:                                                                  {"not-tracking", "not-tracking", "a/2"},
		"[null," + a + `,"b"]`:                                                             {"not-tracking", "a/2", "not-tracking"},
		"a,b\n1,2\n":                                                                       {"file wrong-format"},
		"[INFO] a\n[INFO] b\n":                                                             {"file wrong-format"},
		"{'a': 1}\n{'a': 2}\n":                                                             {"file wrong-format"},
		"<html>\n</html>":                                                                  {"file wrong-format"},
		"title\n[INFO] b\n" + a:                                                            {"damaged at 1", "damaged at 2", "a/2"},
		"{\"a\nb\n{\"c\n" + a:                                                              {"damaged at 1", "damaged at 2", "damaged at 3", "a/2"},
		a[:40] + a:                                                                         {"damaged at 1", "a/2"},
	} {
		expect(t, text, read(text), want...)
	}
}

func TestNameIsTheIDOfOneBareDocument(t *testing.T) {
	a := document("a")
	for _, c := range [][]string{
		{"track:a", pretty(a) + "\n", "a/2 as track:a"},
		{"track%3aa%2Fb", a, "a/2 as track:a/b"},
		{"export", a, "a/2"},
		{"track:a", "[" + a + "]", "a/2"},
		{"track:a", a + "\n" + a, "a/2", "a/2"},
		{"track:a", allDocsRow("b"), "b/2 as track:b"},
	} {
		expect(t, c[0], readFrom(strings.NewReader(c[1]), c[0]), c[2:]...)
	}
}

// damage gives an item cut at every place, and without or with twice each bracket.
func damage(item string) (bad []string) {
	for i := 1; i < len(item); i++ {
		bad = append(bad, item[:i])
		if strings.ContainsAny(item[i:i+1], "{}[]") && !strings.HasPrefix(item[i:], "{b}") && !strings.HasSuffix(item[:i], "{b") {
			bad = append(bad, item[:i]+item[i+1:], item[:i+1]+item[i:])
		}
	}
	return append(bad, "oops", item[1:])
}

func TestBadLineCostsOnlyItself(t *testing.T) {
	for _, l := range layouts {
		for i, item := range l.items() {
			for _, bad := range damage(item) {
				items, want := l.items(), l.notes()
				items[i], want[i] = bad, fmt.Sprint("damaged at ", i+1+strings.Count(l.open, "\n"))
				text := l.join(items...)
				got := read(text)
				// The last row can swallow the end of its list, which then looks cut short.
				if i == 2 && slices.Equal(got, append(want[:2:2], "file cut-short")) && (l.open != "" || bad == "{") {
					continue
				}
				expect(t, text, got, want...)
			}
		}
	}
}

func TestBadDocumentInOtherLayouts(t *testing.T) {
	for _, l := range layouts {
		if l.open == "" {
			continue
		}
		for _, text := range []string{pretty(l.join(l.items()...)), strings.ReplaceAll(l.join(l.items()...), "\n", "")} {
			for i, employee := range []string{`"a",`, `"b",`, `"c",`} {
				got, want := read(strings.Replace(text, employee, `"x,`, 1)), l.notes()
				if len(got) > i && strings.HasPrefix(got[i], "damaged at") {
					want[i] = got[i]
				} else {
					want[i] = "damaged"
				}
				expect(t, text, got, want...)
			}
		}
	}
}

func TestCutFileKeepsWholeDocuments(t *testing.T) {
	for name, l := range layouts {
		text := strings.TrimSpace(l.join(l.items()...))
		for size := len(l.open) + 2; size < len(text); size++ {
			var want []string
			for i, item := range l.items() {
				if strings.Contains(text[:size], item) {
					want = append(want, l.notes()[i])
				}
			}
			cut := slices.Concat(want, []string{"file cut-short"})
			broken := io.MultiReader(strings.NewReader(text[:size]), iotest.ErrReader(io.ErrUnexpectedEOF))
			expect(t, text[:size], readFrom(broken, ""), cut...)
			if l.open != "" {
				expect(t, text[:size], read(text[:size]), cut...)
			} else if name == "lines" && !strings.HasSuffix(strings.TrimSpace(text[:size]), "false}") && !strings.HasSuffix(text[:size], "\n{") {
				expect(t, text[:size], read(text[:size]), append(want, fmt.Sprint("damaged at ", len(want)+1))...)
			}
		}
	}
	expect(t, "pretty", read(document("a")+pretty(document("b"))[:90]), "a/2", "file cut-short")
}

func TestReadersErrorComesAfterWholeDocuments(t *testing.T) {
	r := io.MultiReader(strings.NewReader(document("a")+"\n{\"ty"), iotest.ErrReader(errors.New("gone")))
	expect(t, "failing reader", readFrom(r, ""), "a/2", "error gone")
}

func TestLimits(t *testing.T) {
	padded := func(size int) string {
		return `{"x":"` + strings.Repeat("x", size-len(document("b"))-7) + `",` + document("b")[1:]
	}
	for bad, want := range map[string]string{
		padded(importers.MaxDocumentBytes):                            "b/2",
		padded(importers.MaxDocumentBytes + 1):                        "over-limit at 2",
		padded(importers.MaxDocumentBytes + 1<<20):                    "over-limit at 2",
		strings.Repeat(`{"a":[`, 10_000):                              "over-limit at 2",
		"{" + strings.Repeat(`"a":1,`, jsondoc.MaxMembers) + `"a":1}`: "over-limit at 2",
	} {
		expect(t, bad, read(document("a")+"\n"+bad+"\n"+document("c")), "a/2", want, "c/2")
	}
}

func TestExportLargerThanTheWindow(t *testing.T) {
	const rounds = 40_000
	l := layouts["changes"]
	items, want := slices.Repeat(l.items(), rounds), slices.Repeat(l.notes(), rounds)
	items[1], want[1] = `{"seq":1,"changes":[`, "damaged at 3"
	if got := read(l.join(items...)); !slices.Equal(got, want) {
		t.Errorf("%d notes, starting %q", len(got), got[:min(len(got), 4)])
	}
}

type complaints struct{ record }

func (c *complaints) Reject(at importers.Place, fault *outcome.Fault) {
	c.notes = append(c.notes, fmt.Sprint(at.Line, " ", at.ID, " ", fault.Cause))
}

func TestRejectionLeadsToTheMistake(t *testing.T) {
	const bad = `{"_id":"track:2026-01-02:E-1","x":NaN}`
	var sink complaints
	err := jsondoc.Read(strings.NewReader(bad+"\n"+strings.Replace(pretty(document("a")), "false", "False", 1)), "", &sink)
	expect(t, fmt.Sprint(err), sink.notes,
		"1 track:2026-01-02:E-1 the document is not valid JSON near its byte 35", "2  the document is not valid JSON near line 25")
}
