package gpx

import (
	"math"

	"crumbs/model/day"
)

// reader turns tokens into fixes and tracks.
type reader struct {
	scan  scanner
	stack []frame // the open elements, above one frame for the outside
	times timeParser
	tags  successors
	progress
}

// progress is the part of a reader that starts afresh with each file.
type progress struct {
	emit  func(*day.Fix)
	file  File
	fixes int

	doc      document
	rooted   bool   // a root element has been read
	declared bool   // an XML declaration awaits its root
	charset  string // what that declaration names
	inTrack  bool   // the last of file.Tracks takes the next point

	ownerBytes int // of the names and emails so far

	fix        day.Fix // the open point
	elevations int     // how many it has
	spoiled    bool    // it shows proof of damage

	odd                oddity // seen since the last point ended
	pace               pace
	timeBytes          int  // the length of the last time
	writesZeroSeconds  bool // a time on the full minute has had its seconds
	hasProse, hadProse bool // the open point has a name or a description; the one before it had
	afterPoint         bool // nothing has come since the last point ended
	afterDamage        bool // no track has started since the last damage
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
		switch r.tags.next(&r.scan) {
		case startTag:
			if r.scan.tag.junk == 0 || !r.oddTag() {
				err = r.start()
			}
		case endTag:
			if r.scan.tag.junk == 0 || !r.oddTag() {
				err = r.end()
			}
		case oddSection:
			r.odd |= oddRun
		case declaration:
			r.declare()
		case strayText:
			r.strayText(r.scan.stray)
		case hole:
			if r.top().anchor > 0 {
				r.damage()
			}
		case tooLong:
			return overLimit("a tag is longer than %d KiB", maxTagBytes>>10, "export the track again as plain GPX")
		default:
			r.file.CutShort = r.declared || r.top().anchor > 0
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
	r.afterPoint = false
	switch t.element {
	case pointElement, segmentElement, trackElement, metadataElement, authorElement:
		if r.belongs() {
			return r.startSkeleton()
		}
	case elevationElement:
		if top := r.top(); top.within == 0 && r.stack[top.anchor].element == pointElement {
			if r.elevations++; r.elevations > 1 {
				r.odd |= oddGrave
			}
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
		r.abandon(len(r.stack) - 1)
	}
	if t.element == trackElement || t.element == pointElement && !r.inTrack {
		// A point with no track, after odd markup, shows that the start of the track is gone.
		if t.element == pointElement && r.odd != noOddity && len(r.file.Tracks) == r.doc.firstTrack {
			r.damage()
		}
		if err := r.startTrack(r.afterDamage && t.element == pointElement); err != nil {
			return err
		}
	}
	if t.element == pointElement {
		r.startPoint()
	}
	return r.pushSkeleton()
}

func (r *reader) startTrack(afterDamage bool) error {
	if len(r.file.Tracks) == maxTracks {
		return overLimit("the file has more than %d tracks", maxTracks, "export a shorter period")
	}
	r.file.Tracks = append(r.file.Tracks, Track{OneOfMany: r.doc.oneOfMany, AfterDamage: afterDamage})
	r.inTrack, r.afterDamage = true, false
	if !afterDamage {
		r.pace = pace{}
	}
	return nil
}

func (r *reader) startPoint() {
	t := &r.scan.tag
	r.spoiled, r.elevations, r.hasProse = t.broken, 0, false
	r.pace.note(r.odd)
	switch plain := t.hasOnePosition(); {
	case plain && t.junk == 0:
		r.odd = noOddity
	case plain:
		r.odd = oddRemains
	case t.junk == 0:
		r.odd = oddValue
	default:
		r.odd = oddGrave
	}
	lat, lon := t.attribute(latKey), t.attribute(lonKey)
	r.fix.Lat, r.fix.Lon = parseNumber(lat), parseNumber(lon)
	if plausible := math.Abs(r.fix.Lat)+math.Abs(r.fix.Lon) < farOutOfRange; !plausible {
		r.badCoordinate(lat, r.fix.Lat)
		r.badCoordinate(lon, r.fix.Lon)
	}
	r.fix.Time, r.fix.HasTime, r.fix.AccuracyM = 0, false, 0
	r.fix.Track = len(r.file.Tracks) - 1
}

// holds reports whether inner may stand in outer. Levels may be left out, as
// in a point straight below its track.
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
	lost, doubtful := r.pace.showsLoss(&r.fix, r.odd)
	r.odd, r.afterPoint, r.hadProse = noOddity, true, r.hasProse
	if lost || r.spoiled {
		r.damage()
	}
	if doubtful || r.spoiled {
		return nil
	}
	if lost { // the loss lies before this point
		if err := r.startTrack(true); err != nil {
			return err
		}
		r.fix.Track = len(r.file.Tracks) - 1
	}
	r.emit(&r.fix)
	return nil
}
