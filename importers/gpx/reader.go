package gpx

import (
	"bytes"

	"crumbs/model/day"
)

// reader turns tokens into fixes and tracks.
type reader struct {
	scan  scanner
	stack []frame // the open elements, above one frame for the outside
	times timeParser
	progress
}

// progress is the part of a reader that starts afresh with each file.
type progress struct {
	emit  func(day.Fix)
	file  File
	fixes int

	doc      document
	rooted   bool   // a root element has been read
	declared bool   // an XML declaration awaits its root
	charset  string // what that declaration names
	inTrack  bool   // the last of file.Tracks takes the next point

	fix        day.Fix // the open point
	timesClash bool    // it has two times that differ
}

func newReader() *reader {
	r := &reader{stack: append(make([]frame, 0, maxDepth+1), frame{element: noElement})}
	r.scan.buf = make([]byte, 0, windowBytes)
	return r
}

func (r *reader) release() {
	r.scan.src, r.stack, r.progress = nil, r.stack[:1], progress{}
	readers.Put(r)
}

func (r *reader) run() (err error) {
	for err == nil {
		switch r.scan.next() {
		case startTag:
			err = r.start()
		case endTag:
			err = r.end()
		case declaration:
			r.declare()
		case hole:
			r.cutTo(min(len(r.stack), 2))
		case tooLong:
			return overLimit("a tag is longer than %d KiB", maxTagBytes>>10, "export the track again as plain GPX")
		default:
			r.file.CutShort = r.file.CutShort || r.declared || r.top().anchor > 0
			return nil
		}
	}
	return err
}

func (r *reader) start() error {
	t := &r.scan.tag
	switch {
	case t.element == gpxElement && r.startsDocument():
		return r.startDocument()
	case !r.rooted:
		return notGPX("the file is markup of another kind, such as a web page")
	}
	switch t.element {
	case pointElement, segmentElement, trackElement, metadataElement, authorElement:
		if r.belongs() {
			return r.startSkeleton()
		}
	case breakElement:
		return nil
	default:
	}
	return r.startSide()
}

// startSkeleton first ends the elements that cannot hold the new one.
func (r *reader) startSkeleton() error {
	t := &r.scan.tag
	for !holds(r.top().element, t.element) {
		r.pop()
	}
	if t.element == trackElement || t.element == pointElement && !r.inTrack {
		if len(r.file.Tracks) == maxTracks {
			return overLimit("the file has more than %d tracks", maxTracks, "export a shorter period")
		}
		r.file.Tracks, r.inTrack = append(r.file.Tracks, Track{OneOfMany: r.doc.oneOfMany}), true
	}
	if t.element == pointElement {
		r.fix.Lat, r.fix.Lon = parseNumber(t.attribute(latKey)), parseNumber(t.attribute(lonKey))
		r.fix.Time, r.fix.HasTime, r.fix.AccuracyM, r.timesClash = 0, false, 0, false
		r.fix.Track = len(r.file.Tracks) - 1
	}
	return r.pushSkeleton()
}

// holds lets levels be left out, as in a point straight below its track.
func holds(outer, inner element) bool {
	switch outer {
	case noElement, gpxElement:
		return true
	case metadataElement:
		return inner == authorElement
	case trackElement, segmentElement:
		return inner > outer
	default:
		return false
	}
}

func (r *reader) endPoint() error {
	if r.fixes++; r.fixes > maxFixes {
		return overLimit("the file has more than %d million points", maxFixes/1_000_000, "export a shorter period")
	}
	if r.timesClash {
		r.fix.Time, r.fix.HasTime = 0, false
	}
	r.emit(r.fix)
	return nil
}

// startSide reads a side element, and its text if that matters where it stands.
func (r *reader) startSide() error {
	t := &r.scan.tag
	what, wanted := t.element, t.element != otherElement && r.wants(t.element)
	if wanted && what == emailElement && t.attribute(idKey) != nil {
		r.doc.addEmail(r.doc.decode(unescape(t.attribute(idKey))) + "@" + r.doc.decode(unescape(t.attribute(domainKey))))
	}
	if t.empty {
		return nil
	}
	text, ended := r.scan.leaf()
	if !ended {
		if err := r.pushSide(); err != nil || !wanted {
			return err
		}
		text = r.scan.text()
		if !r.scan.atEndTag() && r.lookAhead(len(r.stack)-1, nearTags) == closed {
			return nil // child elements split the text
		}
	}
	if wanted {
		r.setValue(what, bytes.TrimSpace(text))
	}
	return nil
}

func (r *reader) setValue(what element, text []byte) {
	if len(text) == 0 || len(text) > maxValueBytes {
		return
	}
	switch what {
	case timeElement:
		if second, ok := r.times.parse(text); ok {
			r.timesClash = r.timesClash || r.fix.HasTime && r.fix.Time != second
			r.fix.Time, r.fix.HasTime = second, true
		}
	case nameElement:
		if track := &r.file.Tracks[len(r.file.Tracks)-1]; track.Device == "" {
			track.Device = r.doc.decode(text)
		}
	case emailElement:
		r.doc.addEmail(r.doc.decode(text))
	default:
		if metres := parseMetres(text); metres > r.fix.AccuracyM {
			r.fix.AccuracyM = metres
		}
	}
}

func (r *reader) wants(value element) bool {
	owner := r.stack[r.top().anchor].element
	switch value {
	case timeElement:
		return owner == pointElement && r.belongs()
	case hdopElement:
		return owner == pointElement && r.doc.hdopInMetres && r.belongs()
	case nameElement:
		return owner == trackElement && r.belongs()
	case emailElement:
		return gpxElement <= owner && owner <= authorElement && r.belongs()
	case accuracyElement:
		return owner == pointElement && r.aboutPosition()
	default:
		return false
	}
}
