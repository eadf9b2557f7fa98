package gpx

import "bytes"

// successors remembers which tag last followed each tag. A trail repeats a few in
// the same order, and comparing one with the text is quicker than reading it.
type successors struct {
	of     [256]successor // by a hash of the tag before
	latest uint8          // that hash for the latest tag
}

// successor is how a tag began, and what the scanner made of that.
type successor struct {
	text    []byte // from its indent to the byte after its name; empty if none is known
	indent  int
	written []byte // the name in text
	name
	token token
	hash  uint8
	room  [64]byte // for text
}

// next gives what s.next would.
func (m *successors) next(s *scanner) token {
	known, from := &m.of[m.latest], s.pos
	if end := from + len(known.text); from < end && end <= min(s.refillAt, len(s.buf)) && bytes.Equal(s.buf[from:end], known.text) {
		s.tag.name, s.tag.written, s.tag.start = known.name, known.written, from+known.indent
		if found := s.finishTag(end-1, known.token); found != noToken {
			m.latest = known.hash
			return found
		}
		s.pos = from
	}
	found := s.next()
	if found == startTag || found == endTag {
		known.learn(s, found)
		m.latest = known.hash
	}
	return found
}

// learn takes the tag that s has just read.
func (k *successor) learn(s *scanner, found token) {
	t := &s.tag
	from, nameStart := t.start, t.start+len("<")
	if found == endTag {
		nameStart += len("/")
	}
	for from > 0 && t.start-from < len(k.room) && isSpace(s.buf[from-1]) {
		from--
	}
	k.text, k.name, k.token, k.hash = nil, t.name, found, uint8((t.key + nameKey(found)).slot())
	if end := nameStart + len(t.written) + 1; end <= len(s.buf) && end-from <= len(k.room) {
		k.text = append(k.room[:0], s.buf[from:end]...)
		k.indent, k.written = t.start-from, k.text[nameStart-from:len(k.text)-1]
	}
}
