package gpx

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// GPX has no checksum, so damage has to be told from loose markup by its traces.
//
// Some traces are proof: binary bytes, a point with no start or no end, a point
// with two times. Others, such as an element left open or a stray end tag, are
// only oddities, which sloppy producers write too. pace.go weighs those.

// minJoinBytes is the least that has to be overwritten to join two points.
const minJoinBytes = len(`</trkpt><trkpt lat="1" lon="1">`)

// minLeafJoinBytes is the least that joins two real points and leaves no fault of markup.
const minLeafJoinBytes = len(`</a><time>2006-01-02T15:04:05Z</time></trkpt><trkpt lat="1.2345" lon="1.2345"><a>`)

// longestWord is more than any word or name in a sound file takes.
const longestWord = 40

// damage notes that input is missing or garbled here. It gives up the open
// point, and the open track too, as the points that follow may be another's.
func (r *reader) damage() {
	r.file.Damaged = true
	r.stack, r.inTrack, r.afterDamage = r.stack[:min(len(r.stack), 2)], false, true
	r.odd = noOddity
}

// oddTag judges a tag that holds more than a name and attributes. It reports
// whether the tag is too garbled to be used.
func (r *reader) oddTag() (garbled bool) {
	if garbled = r.scan.tag.junk >= minJoinBytes && r.top().within&inProse == 0 && r.top().anchor > 0; garbled {
		r.damage()
	} else {
		r.odd |= oddRemains
	}
	return garbled
}

// strayText judges text that is not the whole content of an element.
func (r *reader) strayText(text []byte) {
	const longestRemark = 128
	top := r.top()
	switch {
	case isBinary(text):
		r.damage()
	case top.element == otherElement:
		top.garbled = top.garbled || hasGarbledRun(text)
		r.noteText(text, top.within&inProse != 0)
	case top.element == noElement, top.element == metadataElement, top.element == authorElement:
		// Servers put messages around a document, and GPX 1.0 names its author in plain text.
		top.garbled = top.garbled || top.element != noElement && hasGarbledRun(text)
	case hasGarbledRun(text), len(text) > longestRemark,
		len(text) > 1 && text[0] != '<' && text[len(text)-1] == '>': // a tag without its start
		r.damage()
	default:
		r.odd, r.afterPoint = r.odd|oddMarkup, false
		r.noteText(text, false)
	}
}

// noteText looks for oddities in the text of an element.
func (r *reader) noteText(text []byte, prose bool) {
	if hasGarbledRun(text) {
		r.odd |= oddRun
		if !prose && bytes.ContainsAny(text, "|~^`\x7f") && !bytes.ContainsAny(text[:1], "{[") {
			r.odd |= oddGrave
		}
	}
	switch {
	case hasBrokenMarkup(text):
		r.odd |= oddRemains
	case prose, !bytes.ContainsAny(text, "<>"):
	case bytes.Contains(text, []byte("lon=")):
		r.odd |= oddGrave
	case r.top().element == otherElement:
		r.odd |= oddRemains
	}
}

func isPlainText(text []byte) bool { return !bytes.ContainsAny(text, "<>|~^`\x7f") }

// hasBrokenMarkup tells the remains of a tag from the signs in "a < b".
func hasBrokenMarkup(text []byte) bool {
	return hasPrefix(text, "<!") || hasPrefix(text, "</") || bytes.Contains(text, []byte(cdataClose))
}

// strayEndTag judges an end tag that closes nothing.
func (r *reader) strayEndTag() {
	t := &r.scan.tag
	switch {
	case t.element == pointElement && !r.afterPoint && r.rooted && r.doc.owns(t):
		r.damage() // the point's start is gone
	case t.element == pointElement:
		r.odd |= oddMarkup
	case t.element != otherElement && t.element != breakElement, t.prefix != 0:
		r.odd |= oddEndTag
	case r.top().within&inProse == 0:
		r.odd |= oddMarkup
	}
}

// leftOpen judges the frames from that index up, which will get no end tag.
func (r *reader) leftOpen(from int) (damaged bool) {
	for _, open := range r.stack[from:] {
		damaged = damaged || open.garbled || open.element == pointElement
	}
	// HTML in a description is often left open, but the description itself is not.
	if r.stack[from-1].within&inProse == 0 {
		r.odd |= oddMarkup
	}
	return damaged
}

// placeholders are what producers write where they have no value.
var placeholders = []string{"", "-", "0", "NaN", "null", "nil", "None", "undefined", "unknown", "n/a", "Infinity", "-Infinity", "Invalid Date"}

// badValue judges a time or coordinate that cannot be read.
func (r *reader) badValue(text []byte) {
	switch {
	case slices.ContainsFunc(placeholders, func(word string) bool { return strings.EqualFold(word, string(text)) }):
	case bytes.ContainsFunc(text, isForeignToValues), len(text) > 2*minJoinBytes:
		r.odd |= oddGrave
		r.spoiled = r.spoiled || isBinary(text)
	default:
		r.odd |= oddValue
	}
}

// farOutOfRange is beyond the numbers that producers write for no position, such as 181.
const farOutOfRange = 1000

func (r *reader) badCoordinate(text []byte, degrees float64) {
	if math.IsNaN(degrees) || math.Abs(degrees) >= farOutOfRange {
		r.badValue(text)
	}
}

func isForeignToValues(c rune) bool {
	return c < ' ' || c == utf8.RuneError || bytes.ContainsRune([]byte("\"#$%&*<=>@\\^`{|}~\x7f"), c)
}

// isBinary reports whether text has more control characters than a typing slip
// or a terminal's colour codes would explain.
func isBinary(text []byte) bool {
	const escape, mostInText = 0x1b, 2
	controls := 0
	for _, c := range text {
		if c < ' ' && !isSpace(c) && c != escape && c != 0 {
			controls++
		}
	}
	return controls > mostInText
}

// hasGarbledRun reports whether text has an unbroken run of bytes that is too
// long for a word, and is no number, link, encoded text or text in another script.
func hasGarbledRun(text []byte) bool {
	for word := range bytes.FieldsSeq(text) {
		explains := func(sign string) bool { return bytes.Contains(word, []byte(sign)) }
		if len(word) <= longestWord || explains("://") || explains("base64,") || explains(";&#") {
			continue
		}
		otherScript := utf8.Valid(word) && utf8.RuneCount(word) < len(word)
		if !otherScript && len(bytes.Trim(word, "0123456789.,-")) > 0 {
			return true
		}
	}
	return false
}
