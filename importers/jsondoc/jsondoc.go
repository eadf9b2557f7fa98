// Package jsondoc reads day documents from JSON exports: one document, several
// in a row, JSON Lines, a list, and Sync Gateway's _all_docs and _changes.
package jsondoc

import (
	"bytes"
	"errors"
	"io"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crumbs/importers"
	"crumbs/model/day"
)

// workspace is the memory that calls reuse.
type workspace struct {
	parser
	buffer []byte
}

var workspaces = sync.Pool{New: func() any {
	return &workspace{parser{names: map[string]string{}}, make([]byte, windowSize)}
}}

// Read gives each document of an export to sink. nameID is the file's base name
// without .json: the id, if it looks like one and the file is one bare document.
//
// A bad document is rejected and the reading goes on. The error is the sink's,
// the reader's, or an *outcome.Fault for a file that is cut short, is not JSON,
// or holds a server's error reply.
func Read(r io.Reader, nameID string, sink importers.Sink) error {
	space := workspaces.Get().(*workspace)
	defer workspaces.Put(space)
	s := stream{
		window: window{source: transform.NewReader(r, toUTF8()), buffer: space.buffer, unread: space.buffer[:0], line: 1},
		parser: &space.parser,
		sink:   sink,
		nameID: idFromName(nameID),
	}
	return s.read()
}

// Parse reads one bare document, which the result's Fields point into. The
// error is an *outcome.Fault.
func Parse(document []byte) (*day.Export, error) {
	if len(document) > importers.MaxDocumentBytes {
		return nil, faultFor(errLarge)
	}
	space := workspaces.Get().(*workspace)
	defer workspaces.Put(space)
	p := &space.parser
	p.text, p.at = document, 0
	if !p.take('{') {
		return nil, faultFor(errSyntax)
	}
	p.outer.reset()
	err := p.members(&p.outer, asDocument, true)
	if err == nil && !p.atEnd() {
		err = errSyntax
	}
	if err != nil {
		return nil, faultFor(err)
	}
	export := p.outer.export("")
	export.Fields = append([]day.Field(nil), export.Fields...)
	return export, nil
}

// Sniff reports whether a file that starts with head opens like an export: with
// an object, or a list that is empty or starts with one.
func Sniff(head []byte) bool {
	text, _, _ := transform.Bytes(toUTF8(), head) // a character cut in two at the end is no matter
	c := cursor{text: text}
	if c.take('[') && c.take(']') {
		return c.atEnd()
	}
	if !c.take('{') {
		return false
	}
	_, _, err := c.member(true)
	return !errors.Is(err, errSyntax)
}

func toUTF8() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// idFromName also reads the form that file systems without colons need.
func idFromName(name string) string {
	if strings.HasPrefix(name, day.IDPrefix) {
		return name
	}
	if id, err := url.PathUnescape(name); err == nil && strings.HasPrefix(id, day.IDPrefix) {
		return id
	}
	return ""
}

// firstLine gives text up to its first line break, without spaces around it.
func firstLine(text []byte) []byte {
	line, _, _ := bytes.Cut(text, []byte{'\n'})
	return bytes.Trim(line, spaces)
}
