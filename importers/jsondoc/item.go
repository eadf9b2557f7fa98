package jsondoc

import (
	"bytes"
	"errors"

	"crumbs/importers"
)

// margin is how far past an item the stream looks to see that it really ended.
const margin = 4 << 10

// kind is what stands at one place of an export.
type kind uint8

const (
	anObject kind = iota // a document or a row
	otherValue
	listStart // "[", or a wrapper up to the "[" of its rows
	listEnd   // "]", with the rest of the wrapper if there is one
)

// scan parses the item at the start of the window, which it widens as needed.
// The item ends at s.at.
func (s *stream) scan() (kind, error) {
	const most = importers.MaxDocumentBytes + margin
	for want := lookahead; ; want = min(4*len(s.text), most) {
		text := s.fill(want)
		s.text, s.at = text[:min(len(text), most)], 0
		what, err := s.item()
		unsure := errors.Is(err, errShort) || len(s.text)-s.at < margin
		switch {
		case s.at > importers.MaxDocumentBytes, errors.Is(err, errShort) && len(s.text) == most:
			return what, errLarge
		case !unsure || s.end != nil:
			return what, err
		}
	}
}

func (s *stream) item() (kind, error) {
	s.outer.reset()
	s.hasInner = false
	switch {
	case s.take('{'):
		may := asWrapper
		if s.inWrapper {
			may = asRow
		}
		err := s.members(&s.outer, may, true)
		if errors.Is(err, errRows) {
			return listStart, nil
		}
		return anObject, s.ended(err)
	case s.take(']'):
		return listEnd, s.trailer()
	case s.take('['):
		if s.opensList() {
			s.at = 1
			return listStart, nil
		}
		s.at = 0
	}
	_, err := s.value()
	return otherValue, s.ended(err)
}

// opensList tells a list of documents from a line such as [1,2] or [INFO].
func (s *stream) opensList() bool {
	if next := s.peek(); next == '{' || next == ']' || s.atEnd() || bytes.IndexByte(s.text[:s.at], '\n') > 0 {
		return true
	}
	_, err := s.value()
	return err == nil && s.take(',') && bytes.IndexByte(firstLine(s.text[s.at:min(s.at+margin, len(s.text))]), '{') >= 0
}

// trailer reads the members that a wrapper has after its rows.
func (s *stream) trailer() error {
	start := s.at
	follows := s.peek() == '}' || s.take(',') && s.peek() == '"'
	if !follows && s.inWrapper && s.atEnd() {
		return errShort
	}
	if s.at = start; !follows {
		return nil
	}
	return s.members(&s.outer, asDocument, false)
}

// ended checks that a value which parsed is all of its item. A stray brace ends
// a document early, and one that is missing takes in the rows that follow.
func (s *stream) ended(err error) error {
	if err != nil {
		return err
	}
	first, others, multiline := bytes.Cut(s.text[:s.at], []byte{'\n'})
	if s.inWrapper && multiline && tookRows(first, others) {
		return errSyntax
	}
	rest := bytes.TrimLeft(s.text[s.at:min(s.at+margin, len(s.text))], " \t")
	rest, comma := bytes.CutPrefix(rest, []byte{','})
	after := cursor{text: rest}
	next := after.peek()
	lineEnds := after.atEnd() || bytes.ContainsAny(rest[:after.at], "\r\n")
	if comma && next == '"' && (multiline || !lineEnds) {
		if _, found, _ := after.member(true); found {
			return errSyntax
		}
	}
	if lineEnds || comma && s.listLine > 0 || next == '{' || next == '[' || next == ']' || bytes.HasPrefix(rest, byteOrderMark) {
		return nil
	}
	return errSyntax
}

// tookRows reports whether a row was cut off inside a list of its own. The rows
// after it then parse as that list's items, and the wrapper's end as its end.
func tookRows(first, others []byte) bool {
	if bytes.HasSuffix(bytes.TrimRight(first, spaces), []byte{':'}) {
		return false
	}
	next := parser{cursor: cursor{text: others}}
	next.take(',')
	return next.take(']') || next.take('{') && next.members(&next.outer, asRow, true) == nil && next.isOurs()
}
