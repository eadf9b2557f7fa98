package gpx

import (
	"bytes"
	"slices"
)

// startSide reads a side element, and its text if that matters where it stands.
func (r *reader) startSide() error {
	t := &r.scan.tag
	what, wanted := t.element, t.element != otherElement && r.wants(t.element)
	if wanted && what == emailElement && t.attribute(idKey) != nil {
		if err := r.setOwnerHint(what, slices.Concat(unescape(t.attribute(idKey)), []byte("@"), unescape(t.attribute(domainKey)))); err != nil {
			return err
		}
	}
	if t.empty {
		return nil
	}
	text, ended := r.scan.leaf()
	if !ended {
		if err := r.pushSide(); err != nil || !wanted {
			return err
		}
		return r.readLooseValue(what)
	}
	prose := what == proseElement || what == nameElement
	r.hasProse = r.hasProse || prose
	if len(text) >= minJoinBytes {
		if isBinary(text) {
			r.damage()
			return nil
		}
		if (what == elevationElement || what == measureElement) && hasGarbledRun(text) {
			r.odd |= oddGrave
		}
		// Garbled text can join two points only if both have the element. A long word in a
		// single point is more likely the name of a photo, or a key.
		if len(text) >= minLeafJoinBytes && (!prose || r.hadProse) || !isPlainText(text) {
			r.noteText(text, prose || r.top().within&inProse != 0)
		}
	}
	if !wanted {
		return nil
	}
	return r.setValue(what, text)
}

// readLooseValue reads a value that is more than plain text between two tags.
func (r *reader) readLooseValue(what element) error {
	namesOwner := what == nameElement || what == emailElement
	text, tooLong := r.scan.text()
	switch {
	case isBinary(text):
		r.damage()
		return nil
	case tooLong && namesOwner:
		return errLongName
	case r.scan.atEndTag():
	case r.lookAhead(len(r.stack)-1, nearTags) == closed:
		// Child elements split the text. A name keeps them, so that two devices stay apart.
		if what != nameElement {
			return nil
		}
		text = append(text, r.scan.upToEndTag(r.top().key)...)
	case namesOwner && len(r.scan.ahead()) == maxTagBytes && !bytes.Contains(r.scan.ahead(), []byte("trkpt")):
		return errLongName
	case what == timeElement:
		// A time that was left open is loose markup only if all of it is there.
		_, whole := r.times.parse(bytes.TrimSpace(text))
		r.spoiled = r.spoiled || !whole
	}
	r.top().garbled = hasGarbledRun(text)
	return r.setValue(what, text)
}

func (r *reader) setValue(what element, text []byte) error {
	if len(text) > 0 && (text[0] <= ' ' || text[len(text)-1] <= ' ') {
		text = bytes.TrimSpace(text)
	}
	if len(text) == 0 {
		return nil
	}
	switch what {
	case timeElement:
		r.setTime(text)
	case nameElement, emailElement:
		return r.setOwnerHint(what, text)
	default:
		if metres := parseMetres(text); metres > r.fix.AccuracyM {
			r.fix.AccuracyM = metres
		}
	}
	return nil
}

func (r *reader) setTime(text []byte) {
	const wholeBytes = len("2006-01-02T15:04:05")
	second, ok := r.times.parse(text)
	if !ok {
		r.badValue(text)
		return
	}
	// A time that is too short may have been cut. Java, though, leaves out seconds that are 00.
	if onTheMinute := second%60 == 0; len(text) >= wholeBytes {
		r.writesZeroSeconds = r.writesZeroSeconds || onTheMinute && writesZeroSeconds(text)
	} else if r.timeBytes >= wholeBytes && (!onTheMinute || r.writesZeroSeconds) {
		r.odd |= oddValue
	}
	r.spoiled = r.spoiled || r.fix.HasTime && r.fix.Time != second
	r.fix.Time, r.fix.HasTime, r.timeBytes = second, true, len(text)
}

func writesZeroSeconds(time []byte) bool {
	return bytes.HasSuffix(time, []byte(":00Z")) || bytes.HasSuffix(time, []byte(":00.000Z"))
}

// setOwnerHint keeps a track's name or an author's email whole, or refuses the
// file: one that was shortened or left out could make two people look like one.
func (r *reader) setOwnerHint(what element, text []byte) error {
	if r.ownerBytes += len(text); len(text) > maxTagBytes-edgeBytes {
		return errLongName
	}
	if r.ownerBytes > maxOwnerBytes {
		return overLimit("the names of the tracks take over %d MiB", maxOwnerBytes>>20, "export a shorter period")
	}
	if what == emailElement {
		r.doc.addEmail(r.doc.decode(text))
	} else if track := &r.file.Tracks[len(r.file.Tracks)-1]; track.Device == "" {
		track.Device = r.doc.decode(text)
	}
	return nil
}

func (r *reader) wants(value element) bool {
	owner := r.stack[r.top().anchor].element
	switch value {
	case timeElement:
		if r.top().waypoint {
			r.file.TimedWaypoints++
		}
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
