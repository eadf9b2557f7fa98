package gpx

import "math"

// belongs reports whether the start tag is GPX's own, and a child of the nearest
// skeleton element. Side elements in between make it a look-alike if they are
// closed; if they never are, belongs ends them.
func (r *reader) belongs() bool {
	t, top := &r.scan.tag, r.top()
	if !r.doc.owns(t) {
		return false
	}
	if top.element != otherElement {
		return true
	}
	mayHoldAnything := top.within&(inExtension|inPlace) != 0
	if top.within&knownClosed != 0 || mayHoldAnything && (t.element < trackElement || t.element > pointElement) {
		return false
	}
	tags := nearTags
	if mayHoldAnything {
		tags = math.MaxInt
	}
	side := int(top.anchor) + 1
	switch r.lookAheadFromTag(side, tags) {
	case closed:
		top.within |= knownClosed
		return false
	case undecided:
		// No point is so large that its end is out of sight.
		inPoint := r.stack[top.anchor].element == pointElement
		if !inPoint && (top.within&inExtension != 0 || mayHoldAnything && t.element == pointElement) {
			top.within |= knownClosed | hidSkeleton
			return false
		}
	case unclosed:
	}
	r.abandon(side)
	return true
}

// aboutPosition reports whether an accuracy that starts here is the open point's.
func (r *reader) aboutPosition() bool {
	first := len(r.stack)
	for r.stack[first-1].within&elsewhere != 0 {
		first--
	}
	return first == len(r.stack) || r.lookAheadFromTag(first, nearTags) == unclosed
}

type verdict uint8

const (
	undecided verdict = iota
	closed
	unclosed
)

// nearTags is how far off the end tag of a description or the like is sought.
const nearTags = 100

// lookAheadFromTag is lookAhead with the latest start tag counted as open.
func (r *reader) lookAheadFromTag(side, tags int) verdict {
	if r.scan.tag.empty {
		return r.lookAhead(side, tags)
	}
	return r.lookAhead(side, tags, frame{key: r.scan.tag.key})
}

// lookAhead finds out, without consuming anything, whether one of the frames
// from index side up meets its end tag before a frame below them does.
func (r *reader) lookAhead(side, tags int, opened ...frame) verdict {
	scan := scannerOver(r.scan.ahead())
	inner := append(make([]frame, 1, maxDepth), opened...)
	for ; tags > 0 && len(inner) < maxDepth; tags-- {
		switch scan.next() {
		case startTag:
			if !scan.tag.empty {
				inner = append(inner, frame{key: scan.tag.key})
			}
		case endTag:
			if at := find(inner, scan.tag.key); at > 0 {
				inner = inner[:at]
			} else if at = find(r.stack, scan.tag.key); at >= side {
				return closed
			} else if at > 0 {
				return unclosed
			}
		case strayText, oddSection:
			tags++
		default:
			return undecided
		}
	}
	return undecided
}
