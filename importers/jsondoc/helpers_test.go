package jsondoc_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"crumbs/importers"
	"crumbs/importers/jsondoc"
	"crumbs/model/day"
	"crumbs/model/outcome"
)

// TestMain seeds the property test; -rapid.seed picks another run.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "7"); err != nil {
		panic(err)
	}
	m.Run()
}

// record is a sink that notes a word or two for each call.
type record struct{ notes []string }

func (r *record) Document(_ importers.Place, doc *day.Export) error {
	note := "foreign"
	for _, field := range doc.Fields {
		if field.Name == "employeeId" {
			note = fmt.Sprintf("%s/%d", bytes.Trim(field.Value, `"`), len(doc.Points))
		}
	}
	if doc.ID != "" {
		note += " as " + doc.ID
	}
	r.notes = append(r.notes, note)
	return nil
}

func (r *record) PassOver(why outcome.Reason) { r.notes = append(r.notes, why.String()) }

func (r *record) Reject(at importers.Place, fault *outcome.Fault) {
	r.notes = append(r.notes, fmt.Sprintf("%v at %d", fault.Reason, at.Line))
}

func readFrom(r io.Reader, nameID string) []string {
	var sink record
	err := jsondoc.Read(r, nameID, &sink)
	if fault, ok := errors.AsType[*outcome.Fault](err); ok {
		return append(sink.notes, "file "+fault.Reason.String())
	} else if err != nil {
		return append(sink.notes, "error "+err.Error())
	}
	return sink.notes
}

func read(text string) []string { return readFrom(strings.NewReader(text), "") }

func expect(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%.900q\n got %q\nwant %q", what, got, want)
	}
}

func document(employee string) string {
	return `{"type":"tracking","employeeId":"` + employee + `","audit":{"cr":{"by":"a \"{b}\""}},"last":[1.5,-2,7],` +
		`"tracking":{"6":[1.25,-2.5],"7":[1.5,-2]},"capped":false}`
}

func allDocsRow(employee string) string {
	return `{"key":"track:` + employee + `","id":"track:` + employee + `","value":{"rev":"1-a"},"doc":` + document(employee) + `}`
}

func changesRow(employee string) string {
	return `{"seq":"1:2","id":"track:` + employee + `","changes":[{"rev":"1-a"}],"doc":` + document(employee) + `}`
}

func pretty(text string) string {
	var b bytes.Buffer
	if err := json.Indent(&b, []byte(text), "", "  "); err != nil {
		panic(err)
	}
	return b.String()
}

// layout is a shape of export with one item a line.
type layout struct {
	open, between, end string
	item               func(employee string) string
}

var layouts = map[string]layout{
	"lines":             {"", "\n", "\n", document},
	"feed":              {"", "\r\n", "\r\n\r\n{\"last_seq\":\"9\"}", changesRow},
	"list":              {"[\n", ",\n", "\n]\n", document},
	"indented list":     {"[\n  ", ",\n  ", "\n]", document},
	"all_docs":          {"{\"rows\":[\n", "\n,", "\n],\n\"total_rows\":3,\"update_seq\":9}\n", allDocsRow},
	"all_docs reversed": {"{\"total_rows\":3,\"rows\":[\n", ",\n", "\n]}\n", allDocsRow},
	"changes":           {"{\"results\":[\n", ",\n", "\n],\n\"last_seq\":\"9\"}\n", changesRow},
}

func (l layout) join(items ...string) string { return l.open + strings.Join(items, l.between) + l.end }

func (l layout) items() []string { return []string{l.item("a"), l.item("b"), l.item("c")} }

func (l layout) notes() []string {
	if l.item("a") == document("a") {
		return []string{"a/2", "b/2", "c/2"}
	}
	return []string{"a/2 as track:a", "b/2 as track:b", "c/2 as track:c"}
}
