package gpx

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

// document is one gpx element. A file may hold several.
type document struct {
	producer
	charset     string
	namespace   string     // the root's, if it is not a usual one
	prefixes    [4]nameKey // those bound to GPX's namespace; unused places repeat the root's
	firstTrack  int
	email       string
	emailsClash bool
}

// declare takes an XML declaration, which starts a document even if the last one is still open.
func (r *reader) declare() {
	r.leaveDocument()
	r.declared, r.charset = true, ""
	if label := r.scan.tag.attribute(encodingKey); !hasPrefix(label, "utf") {
		r.charset = string(label)
	}
}

// startsDocument reports whether a gpx tag is a root, and not an element of that
// name inside an extension. After a cut, a root may come at any depth.
func (r *reader) startsDocument() bool {
	t, top := &r.scan.tag, r.top()
	if top.anchor == 0 {
		return true
	}
	if top.element == otherElement && r.lookAheadFromTag(int(top.anchor)+1, nearTags) == closed {
		return false
	}
	return t.attribute(versionKey) != nil || t.attribute(creatorKey) != nil || top.within&inExtension == 0 && r.doc.owns(t)
}

func (r *reader) startDocument() error {
	r.leaveDocument()
	r.endDocument()
	t := &r.scan.tag
	r.doc = document{producer: producerOf(t), charset: r.charset, firstTrack: len(r.file.Tracks)}
	r.doc.learnPrefixes(t)
	r.rooted, r.declared, r.charset = true, false, ""
	if t.broken {
		r.odd |= oddRemains
	}
	return r.pushSkeleton()
}

// endDocument comes last because the author may be named after the tracks.
func (r *reader) endDocument() {
	if r.doc.emailsClash {
		return
	}
	for i := r.doc.firstTrack; i < len(r.file.Tracks); i++ {
		r.file.Tracks[i].AuthorEmail = r.doc.email
	}
}

func (d *document) addEmail(email string) {
	if d.email == "" {
		d.email = email
	}
	d.emailsClash = d.emailsClash || !strings.EqualFold(d.email, email)
}

// decode converts a name or email to UTF-8. Nothing else needs it: markup, numbers and times are ASCII in any charset.
func (d *document) decode(text []byte) string {
	text = bytes.TrimSpace(text)
	if d.charset != "" && !utf8.Valid(text) {
		if charset, err := htmlindex.Get(d.charset); err == nil {
			text, _ = charset.NewDecoder().Bytes(text) // it replaces what it cannot decode
		}
	}
	return string(text)
}

func (d *document) learnPrefixes(root *tag) {
	for i := range d.prefixes {
		d.prefixes[i] = root.prefix
	}
	spare := d.prefixes[1:]
	if root.attribute(xmlnsKey) == nil {
		spare[0], spare = 0, spare[1:]
	}
	for i := range root.attributes {
		a := &root.attributes[i]
		switch prefix, ok := a.binds(); {
		case !ok:
		case prefix == root.prefix && !d.isNamespace(a.value):
			d.namespace = string(a.value)
		case prefix != root.prefix && d.isNamespace(a.value) && len(spare) > 0:
			spare[0], spare = prefix, spare[1:]
		}
	}
}

// owns reports whether an element is in GPX's namespace.
func (d *document) owns(t *tag) bool {
	for i := range t.attributes {
		if prefix, ok := t.attributes[i].binds(); ok && prefix == t.prefix {
			return d.isNamespace(t.attributes[i].value)
		}
	}
	return slices.Contains(d.prefixes[:], t.prefix)
}

func (d *document) isNamespace(uri []byte) bool {
	_, path, _ := bytes.Cut(uri, []byte("topografix.com"))
	return len(uri) == 0 || hasPrefix(path, "/GPX/1/") || string(uri) == d.namespace
}

// unreadableTail reports whether a document is followed by something that may
// hold points but shows no markup, such as a document in another encoding.
func unreadableTail(tail []byte) bool {
	const smallestDocument = 100
	tail = bytes.Trim(tail, padding)
	return len(tail) > smallestDocument && !bytes.Contains(tail, []byte("</")) &&
		!hasPrefix(tail, "<!--") && documentStart(tail) < 0
}
