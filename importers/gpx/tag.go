package gpx

import "bytes"

// tag is a start or end tag. Its slices point into the window.
type tag struct {
	name
	start      int    // where its "<" is
	written    []byte // the name as it stands in the file
	empty      bool   // written as <name/>
	attributes []attribute
	junk       int  // bytes that are no part of an attribute
	broken     bool // it has no ">"
}

// longestName is more than a producer gives any element or attribute, with its prefix.
const longestName = 80

type attribute struct {
	prefix, local nameKey
	value         []byte // as it stands in the file
}

// markup reads what starts with the "<" at pos.
func (s *scanner) markup() token {
	buf, start := s.buf, s.pos
	i, found := start+1, startTag
	if i < len(buf) && buf[i] == '/' {
		i, found = i+1, endTag
	}
	if i == len(buf) || !isNameStart(buf[i]) {
		return s.aside()
	}
	t := &s.tag
	nameStart := i
	prefix, local, i := readName(buf, i)
	t.set(prefix, local)
	t.start, t.written = start, buf[nameStart:i]
	return s.finishTag(i, found)
}

// finishTag reads on from the end of the tag's name.
func (s *scanner) finishTag(i int, found token) token {
	t := &s.tag
	if uint(i) < uint(len(s.buf)) && s.buf[i] == '>' && len(t.written) <= longestName {
		t.empty, t.broken, t.junk, t.attributes = false, false, 0, t.attributes[:0]
		s.pos = i + 1
		return found
	}
	i, whole := t.readAttributes(s.buf, i)
	if len(t.written) > longestName {
		t.junk += len(t.written)
	}
	switch {
	case i-t.start >= maxTagBytes-edgeBytes:
		return tooLong
	case whole, found == startTag && (t.element == pointElement || t.element == gpxElement):
		// A broken start of a point or a document still has to be accounted for.
		s.pos, t.broken = i, !whole
		return found
	}
	s.pos = t.start + 1
	return noToken
}

// readAttributes reads from the end of the name to the end of the tag, or to
// where it turns out to be broken.
func (t *tag) readAttributes(buf []byte, i int) (end int, whole bool) {
	t.empty, t.junk, t.attributes = false, 0, t.attributes[:0]
	for i < len(buf) {
		switch c := buf[i]; {
		case c == '>':
			t.empty = buf[i-1] == '/'
			return i + 1, true
		case c == '<' || c == 0:
			return i, false
		case nameBytes[c] == 0:
			if !isSpace(c) && c != '/' {
				t.junk++
			}
			i++
			continue
		}
		nameStart := i
		prefix, local, nameEnd := readName(buf, i)
		if i = skipSpace(buf, nameEnd); i == len(buf) || buf[i] != '=' {
			t.junk += nameEnd - nameStart
			continue
		}
		if nameEnd-nameStart > longestName {
			t.junk += nameEnd - nameStart
		}
		var value []byte
		if value, i, whole = readValue(buf, skipSpace(buf, i+1)); !whole {
			return i, false
		}
		if len(value) > 2*longestWord && (isBinary(value) || hasGarbledRun(value)) {
			t.junk++
		}
		t.attributes = append(t.attributes, attribute{})
		added := &t.attributes[len(t.attributes)-1] // filled in place, as a copy stalls the processor
		added.prefix, added.local, added.value = prefix, local, value
	}
	return i, false
}

func readValue(buf []byte, start int) (value []byte, end int, whole bool) {
	if start == len(buf) {
		return nil, start, false
	}
	quote := buf[start]
	if quote != '"' && quote != '\'' {
		return readUnquoted(buf, start)
	}
	start++
	for end = plainEnd(buf, start, quote); end < len(buf) && buf[end] != quote && buf[end] != '<' && buf[end] != 0; {
		end++
	}
	switch {
	case end == len(buf):
		return nil, end, false
	case buf[end] != quote:
		return readSuspect(buf, start, end, quote)
	}
	return buf[start:end], end + 1, true
}

func readUnquoted(buf []byte, start int) (value []byte, end int, whole bool) {
	for end = start; end < len(buf) && buf[end] > ' ' && buf[end] != '<' && buf[end] != '>'; {
		end++
	}
	return bytes.TrimSuffix(buf[start:end], []byte("/")), end, end < len(buf) && buf[end] != '<' && buf[end] != 0
}

// readSuspect tells a value with a bare "<" at suspect from one that was cut
// off there. After a cut, the next quote opens some later value.
func readSuspect(buf []byte, start, suspect int, quote byte) (value []byte, end int, whole bool) {
	value, after, _ := bytes.Cut(buf[start:min(start+maxTagBytes, len(buf))], []byte{quote})
	if len(after) == 0 || !isSpace(after[0]) && after[0] != '>' && after[0] != '/' ||
		documentStart(value) >= 0 || bytes.Contains(value, nulRun) || bytes.Contains(value, []byte("trkpt>")) {
		return nil, suspect, false
	}
	return value, start + len(value) + 1, true
}

func skipSpace(buf []byte, i int) int {
	for i < len(buf) && isSpace(buf[i]) {
		i++
	}
	return i
}

// hasOnePosition reports whether the tag has a lat and a lon, and neither of them twice.
func (t *tag) hasOnePosition() bool {
	var lats, lons int
	for i := range t.attributes {
		if a := &t.attributes[i]; a.prefix == 0 && a.local == latKey {
			lats++
		} else if a.prefix == 0 && a.local == lonKey {
			lons++
		}
	}
	return lats == 1 && lons == 1
}

// attribute is nil if the tag has none of that name.
func (t *tag) attribute(key nameKey) []byte {
	for i := range t.attributes {
		if a := &t.attributes[i]; a.local == key && a.prefix == 0 {
			return a.value
		}
	}
	return nil
}
