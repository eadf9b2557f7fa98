package gpx

import (
	"bytes"
	"encoding/binary"
	"html"
	"math/bits"
)

// These let one step look at the eight bytes of a word.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// plainEnd finds the first "<", ">", NUL or stop from i on. It does not look at
// the last few bytes of buf, which keeps it small enough to be inlined.
func plainEnd(buf []byte, i int, stop byte) int {
	const bracketBit = '<' ^ '>'
	for ; i+8 <= len(buf); i += 8 {
		// Subtracting one sets the high bit of a zero byte.
		word := binary.LittleEndian.Uint64(buf[i : i+8])
		if found := ((word - ones) | (word ^ ones*uint64(stop) - ones) | (word | ones*bracketBit ^ ones*'>' - ones)) &^ word & highs; found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
	return i
}

// indentEnd passes the spaces between two tags. It stops early where they are
// too many for an indent, and near the end of buf.
func indentEnd(buf []byte, i int) int {
	const deepest = 64
	for end := min(i+deepest, len(buf)-8); i <= end; i += 8 {
		// The high bit is set in each byte that is above a space or below a tab.
		word := binary.LittleEndian.Uint64(buf[i:])
		if found := (word | (word + ones*(0x7f-' ')) | (word - ones*'\t')) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return i
}

// leaf finishes the element that has just started if it holds plain text and
// nothing else, as most do. Such an element never needs a place on the stack.
func (s *scanner) leaf() (text []byte, ok bool) {
	buf, name := s.buf, s.tag.written
	end := plainEnd(buf, s.pos, '&')
	last := end + len("</") + len(name)
	if last >= len(buf) || buf[last] != '>' || buf[end] != '<' || buf[end+1] != '/' || string(buf[end+2:last]) != string(name) {
		return nil, false
	}
	text, s.pos = buf[s.pos:end], last+1
	return text, true
}

// text reads from pos up to the next tag, with references decoded, comments left
// out and CDATA unwrapped. It is valid until the next call on the scanner. It
// gives up after maxTagBytes, and before a hole.
func (s *scanner) text() (text []byte, tooLong bool) {
	s.value = s.value[:0]
	for len(s.value) <= maxTagBytes {
		s.topUp()
		ahead := s.ahead()
		end := bytes.IndexByte(ahead, '<')
		if end < 0 || bytes.Contains(ahead[:end], nulRun) {
			return nil, end < 0 && len(ahead) == maxTagBytes && !bytes.Contains(ahead, nulRun)
		}
		s.value = append(s.value, unescape(ahead[:end])...)
		s.pos += end
		if s.atEndTag() || !s.continueText() {
			return s.value, len(s.value) > maxTagBytes-edgeBytes
		}
	}
	return nil, true
}

func (s *scanner) atEndTag() bool {
	rest := s.rest()
	return len(rest) > 2 && rest[0] == '<' && rest[1] == '/' && isNameStart(rest[2])
}

// continueText takes in what starts at the "<" at pos, unless it ends the text.
func (s *scanner) continueText() bool {
	s.topUp()
	ahead := s.ahead()
	if hasPrefix(ahead, cdataOpen) {
		body, _, closed := bytes.Cut(ahead[len(cdataOpen):], []byte(cdataClose))
		s.value = append(s.value, body...)
		if closed && documentStart(body) < 0 && !swallowsPoint(body, cdataOpen) {
			s.pos += len(cdataOpen) + len(body) + len(cdataClose)
			return true
		}
		if closed || len(ahead) < maxTagBytes {
			s.value = s.value[:0]
		}
		return false
	}
	if hasPrefix(ahead, "<!--") {
		body, _, _ := bytes.Cut(ahead[len("<!--"):], []byte("-->"))
		return !swallowsPoint(body, "<!--") && s.aside() == noToken
	}
	start := s.pos
	if s.markup() != noToken {
		s.pos = start
		return false
	}
	if s.pos == start+1 {
		s.value = append(s.value, '<')
	}
	return true
}

// unescape decodes references, and leaves a bare "&" as it is.
func unescape(text []byte) []byte {
	if bytes.IndexByte(text, '&') < 0 {
		return text
	}
	var plain []byte
	for i, piece := range bytes.Split(text, []byte("&")) {
		if i == 0 {
			plain = append(plain, piece...)
			continue
		}
		// Without a semicolon of its own, HTML would make "&copy2" a reference.
		written := "&" + string(piece)
		length := bytes.IndexByte(piece, ';') + len("&;")
		if decoded := html.UnescapeString(written[:length]); len(decoded) == 1 || decoded[len(decoded)-1] != ';' {
			written = decoded + written[length:]
		}
		plain = append(plain, written...)
	}
	return plain
}

// upToEndTag gives the markup from pos to the end tag with that key, without consuming it.
func (s *scanner) upToEndTag(key nameKey) []byte {
	scan := scannerOver(s.ahead())
	for {
		if found := scan.next(); found == endTag && scan.tag.key == key {
			return scan.buf[:bytes.LastIndexByte(scan.buf[:scan.pos], '<')]
		} else if found == endOfInput || found == tooLong {
			return scan.buf
		}
	}
}
