package gpx

import (
	"bytes"
	"io"
	"math"
	"regexp"
)

type token uint8

const (
	noToken token = iota // markup or text that means nothing
	startTag
	endTag
	declaration // <?xml ...?>, which starts a document
	strayText   // text that is more than spaces
	oddSection  // a comment or CDATA section that may be pieces of two
	hole        // bytes are missing: NULs stand in their place, or a comment has lost its end
	tooLong
	endOfInput
)

// holeBytes is how many NUL bytes in a row make a hole.
const holeBytes = 16

// edgeBytes is more than any marker that may straddle the window's edge.
const edgeBytes = 32

var nulRun = make([]byte, holeBytes)

// scanner splits markup into tokens. It knows nothing of nesting, and takes a
// "<" that starts no markup as text.
type scanner struct {
	window
	tag   tag    // the latest startTag, endTag or declaration; valid until the next call
	stray []byte // the latest strayText, without spaces around it
	value []byte // room for text that comes in pieces
}

func scannerOver(input []byte) scanner {
	return scanner{window: window{buf: input, refillAt: math.MaxInt, err: io.EOF}}
}

func (s *scanner) next() token {
	for {
		s.topUp()
		buf, i := s.buf, indentEnd(s.buf, s.pos)
		var found token
		if i < len(buf) && buf[i] == '<' && i <= s.refillAt {
			s.pos = i
			if found = s.markup(); found == noToken && s.pos == i+1 {
				found = s.skipText(i)
			}
		} else {
			found = s.skipText(s.pos)
		}
		if found != noToken {
			return found
		}
	}
}

// skipText moves towards the next "<". The text began at from.
func (s *scanner) skipText(from int) token {
	text, _, ended := bytes.Cut(s.rest(), []byte("<"))
	if start := bytes.Index(text, nulRun); start >= 0 {
		s.pos += start
		return s.skipHole()
	}
	s.pos += len(text)
	text = s.buf[from:s.pos]
	switch {
	case !ended && s.err != nil:
		return endOfInput
	case !ended:
		s.pos -= edgeBytes // a hole may straddle the window's edge
	}
	if s.stray = bytes.Trim(text, padding); len(s.stray) > 0 {
		return strayText
	}
	return noToken
}

// skipHole passes NUL bytes. Those at the very end are only a file that ends early.
func (s *scanner) skipHole() token {
	for {
		s.pos = len(s.buf) - len(bytes.TrimLeft(s.rest(), padding))
		switch {
		case s.pos < len(s.buf):
			return hole
		case s.err != nil:
			return endOfInput
		}
		s.refill()
	}
}

// aside passes the comment, CDATA section, instruction or DTD part at pos, or
// just its "<" if it is none of them.
func (s *scanner) aside() token {
	switch ahead := s.ahead(); {
	case hasPrefix(ahead, "<!--"):
		return s.skipSection("<!--", "-->")
	case hasPrefix(ahead, cdataOpen):
		return s.skipSection(cdataOpen, cdataClose)
	case hasPrefix(ahead, "<?"):
		return s.instruction(ahead)
	default:
		s.pos += dtdPartLength(ahead)
	}
	return noToken
}

const cdataOpen, cdataClose = "<![CDATA[", "]]>"

// skipSection passes a comment or CDATA section of any length. One that was cut
// off ends where the next document starts. One that lost its end runs on to the
// end of a later one, and the points in between are a hole.
func (s *scanner) skipSection(opener, closer string) (found token) {
	s.pos += len(opener)
	for {
		s.topUp()
		body, _, closed := bytes.Cut(s.ahead(), []byte(closer))
		start := documentStart(body)
		switch {
		case start >= 0, !closed && len(body) < maxTagBytes: // it was cut off
		case swallowsPoint(body, opener):
			found = hole
		case found != hole && looksJoined(body, opener):
			found = oddSection
		}
		switch {
		case start > 0:
			s.pos += start
		case start == 0 && (!closed || bytes.Contains(body, []byte(opener))):
			return found
		case closed:
			s.pos += len(body) + len(closer)
			return found
		case len(body) < maxTagBytes:
			s.pos += len(body)
			return found
		default:
			s.pos += len(body) - edgeBytes // the closer may straddle the edge
		}
	}
}

// swallowsPoint reports whether the body of a comment or CDATA section shows
// that it has run on over the end of a point.
func swallowsPoint(body []byte, opener string) bool {
	return bytes.Contains(body, []byte(opener)) && bytes.Contains(body, []byte("trkpt")) ||
		bytes.Contains(body, nulRun) || len(body) >= minJoinBytes && isBinary(body)
}

// looksJoined reports whether such a body may start in one point and end in another.
func looksJoined(body []byte, opener string) bool {
	return bytes.Contains(body, []byte(opener)) || hasGarbledRun(body) && !wholeEndTag.Match(body)
}

// wholeEndTag shows that long runs without a space are markup. Random text often has a bare "</".
var wholeEndTag = regexp.MustCompile(`</[A-Za-z][\w:]*>`)

// documentStart finds the first XML declaration or plain root tag, or gives -1.
func documentStart(text []byte) int {
	for i := 0; ; i++ {
		skipped := bytes.IndexByte(text[i:], '<')
		if skipped < 0 {
			return -1
		}
		if i += skipped; hasPrefix(text[i:], "<?xml ") || hasPrefix(text[i:], "<gpx ") {
			return i
		}
	}
}

func (s *scanner) instruction(ahead []byte) token {
	if len(ahead) > 5 && hasPrefix(ahead, "<?xml") && isSpace(ahead[5]) {
		s.pos, _ = s.tag.readAttributes(s.buf, s.pos+len("<?xml"))
		return declaration
	}
	body, _, _ := bytes.Cut(ahead[2:], []byte("<?"))
	if end := bytes.Index(body, []byte("?>")); end > 0 && isNameStart(body[0]) {
		s.pos += end + len("<?>")
	}
	s.pos++
	return noToken
}

// dtdPartLength measures one declaration of a DTD. A DOCTYPE ends at the "[" of
// its subset, so the declarations and comments in there are passed one by one.
func dtdPartLength(ahead []byte) int {
	for _, keyword := range [...]string{"<!DOCTYPE", "<!ENTITY", "<!ATTLIST", "<!NOTATION"} {
		if !hasPrefix(ahead, keyword) {
			continue
		}
		for i := len(keyword); i < len(ahead); i++ {
			switch ahead[i] {
			case '"', '\'':
				i += 1 + bytes.IndexByte(ahead[i+1:], ahead[i])
			case '>', '[', '<':
				return i
			}
		}
	}
	return 1
}

// hasPrefix ignores letter case.
func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && bytes.EqualFold(text[:len(prefix)], []byte(prefix))
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }
