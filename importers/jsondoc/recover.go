package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"crumbs/importers"
)

var (
	opensObject = regexp.MustCompile(`^\{\s*"`)
	// statesID matches only a whole id: after a cut, other data may follow it, which no message may quote.
	statesID = regexp.MustCompile(`^\{\s*(?:"seq"\s*:[^,]*,\s*)?"(?:_id|id|key)"\s*:\s*"(track:\d{4}-\d\d-\d\d:[^"\\@:,{\[[:cntrl:]]+)"\s*,`)
)

// skipBad rejects the item that failed to parse and moves to the next.
func (s *stream) skipBad(cause error) error {
	head := s.unread[:min(len(s.unread), 512)]
	at := importers.Place{Line: s.line}
	if opensObject.Match(head) {
		s.early.release(s.sink)
		if match := statesID.FindSubmatch(head); match != nil {
			at.ID = string(match[1])
		}
	}
	multiline := string(firstLine(head)) == "{" || head[0] == ']' && s.inWrapper
	ranOut := errors.Is(cause, errShort)
	where := s.errorPosition(multiline)
	skipped := s.resume(multiline)
	switch last := len(s.unread) == 0; {
	case last && !errors.Is(s.end, io.EOF):
		return nil // the caller reports the stream's own error
	case last && ranOut && (s.listLine > 0 || multiline):
		return s.cutShort()
	case last:
		if skipped.final == ']' || skipped.final == '}' || s.listLine == at.Line {
			s.listLine = 0
		}
	case s.listLine == at.Line && s.line > at.Line:
		s.listLine, s.inWrapper = 0, false // the bracket belonged to the bad line
	}
	if errors.Is(cause, errLarge) && skipped.bytes < importers.MaxDocumentBytes {
		cause = errSyntax // a line left open took in those after it
	}
	fault := faultFor(cause)
	if errors.Is(cause, errSyntax) {
		fault.Cause += where
	}
	return s.early.report(s.sink, at, fault)
}

// errorPosition helps to find the mistake in a long document.
func (s *stream) errorPosition(multiline bool) string {
	switch breaks := bytes.Count(s.text[:s.at], []byte{'\n'}); {
	case multiline:
		return fmt.Sprintf(" near line %d", s.line+breaks)
	case breaks == 0 && s.at > 0:
		return fmt.Sprintf(" near its byte %d", s.at+1)
	}
	return ""
}

// stretch is text that was skipped.
type stretch struct {
	bytes int
	final byte // the last that is not a space
}

// resume moves from the start of a bad item to the next item. That is a line
// which the layout shows not to be part of the bad one, or else any object that
// is surely a document or a row, so that an export on one line recovers too.
func (s *stream) resume(multiline bool) (skipped stretch) {
	indent, lineStart := 0, false
	for ; len(s.fill(1)) > 0; s.step() {
		b := s.unread[0]
		skipped.bytes++
		switch {
		case b == '\n':
			indent, lineStart = 0, true
			continue
		case isSpace(b), b == ',' && lineStart:
			if b != ',' {
				indent++
			}
			continue
		case lineStart && (b == '{' && indent <= s.indent || !multiline && indent == 0 && b != '}'),
			b == '{' && skipped.final != 0 && (lineStart || skipped.final != ':') && s.startsOurs():
			if lineStart {
				s.indent = indent
			}
			return skipped
		}
		skipped.final, lineStart = max(b, 1), false
	}
	return skipped
}

func (s *stream) startsOurs() bool {
	if next := bytes.TrimLeft(s.fill(margin)[1:], spaces); len(next) == 0 || next[0] != '"' {
		return false
	}
	what, err := s.scan()
	return err == nil && (what == listStart || s.isOurs())
}
