package jsondoc

import (
	"bytes"
	"errors"
	"io"

	"crumbs/importers"
	"crumbs/model/outcome"
)

// stream reads an export as a flat run of items. It does not insist on the
// commas and brackets between them, since a bad line may have taken some along.
type stream struct {
	window
	*parser
	sink   importers.Sink
	nameID string // empty once anything has been read

	indent     int // of the line on which the item starts
	listLine   int // where the open list began; 0 outside one
	inWrapper  bool
	early      heldLines
	errorReply *outcome.Fault // a server's, among the items
}

func (s *stream) read() error {
	for s.skipSeparators() {
		what, err := s.scan()
		if err != nil {
			err = s.skipBad(err)
		} else {
			size := s.at
			err = s.deliver(what)
			s.advance(size)
		}
		if err != nil {
			return err
		}
		s.nameID = ""
	}
	switch {
	case errors.Is(s.end, io.ErrUnexpectedEOF):
		return s.cutShort()
	case !errors.Is(s.end, io.EOF):
		return s.end
	case s.errorReply != nil:
		return s.errorReply
	case s.early.pending():
		return notJSON()
	case s.listLine > 0:
		return s.cutShort()
	}
	return nil
}

var byteOrderMark = []byte("\uFEFF")

// skipSeparators moves to the next item and reports whether there is one.
func (s *stream) skipSeparators() bool {
	for lineStart := s.line == 1; len(s.fill(len(byteOrderMark))) > 0; s.step() {
		switch b := s.unread[0]; {
		case b == '\n':
			s.indent, lineStart = 0, true
		case isSpace(b):
			if lineStart {
				s.indent++
			}
		case b == ',':
			lineStart = false
		case bytes.HasPrefix(s.unread, byteOrderMark): // where files were joined
			s.advance(len(byteOrderMark) - 1)
		default:
			return true
		}
	}
	return false
}

func (s *stream) deliver(what kind) error {
	switch what {
	case listStart:
		s.listLine, s.inWrapper = s.line, s.text[0] == '{'
		return nil
	case otherValue:
		if s.listLine > 0 {
			s.early.release(s.sink)
		}
		var fault *outcome.Fault
		if s.wrapsDays() {
			fault = errWrapped
			s.early.release(s.sink)
		}
		return s.early.report(s.sink, importers.Place{Line: s.line}, fault)
	case listEnd:
		wasOpen := s.listLine > 0
		s.listLine, s.inWrapper = 0, false
		// A document may have begun with a field that looked like rows.
		if !s.outer.isBody() {
			if wasOpen && len(s.early.held) == 0 {
				s.early.release(s.sink)
			}
			return nil
		}
	case anObject:
	}
	s.early.release(s.sink)
	switch {
	case s.wrapsDays():
		s.sink.Reject(importers.Place{Line: s.line}, errWrapped)
		return nil
	case s.outer.isRow():
		return s.deliverRow(s.line, s.sink)
	case s.outer.isBookkeeping():
		if s.outer.has("rows", "results", "last_seq") {
			noteFeed(s.sink)
		}
		return nil
	case s.listLine == 0 && s.outer.errorReply() != nil:
		s.errorReply = s.outer.errorReply()
		return nil
	}
	at := importers.Place{Line: s.line}
	if s.nameID != "" && s.end != nil && s.atEnd() {
		at.ID = s.nameID
	}
	export := s.outer.export(at.ID)
	if at.ID == "" {
		at.ID = string(unquote(s.outer.get("_id")))
	}
	if s.outer.isDamaged() {
		s.sink.Reject(at, errDamagedInside)
		return nil
	}
	return s.sink.Document(at, export)
}

func (s *stream) cutShort() error {
	s.early.release(s.sink)
	return &outcome.Fault{
		Reason: outcome.CutShort, Cause: "the export ends mid-way, and only its whole documents were read",
		Fix: "export or copy it again",
	}
}
