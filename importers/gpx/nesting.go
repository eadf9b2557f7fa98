package gpx

import "crumbs/model/outcome"

// frame is an open element. Those of the skeleton lie at the bottom of the
// stack, and side elements, which are all the others, above them.
type frame struct {
	key      nameKey
	anchor   uint16  // the index of the nearest skeleton frame, which may be this one
	element  element // otherElement for a side element
	within   setting // what this frame or a side element below it is
	waypoint bool
	garbled  bool // it holds text that is damage unless the element is closed
}

type setting uint8

const (
	inExtension setting = 1 << iota // may hold anything, under any name
	inPlace                         // a waypoint or a route
	elsewhere                       // about something other than the open point's position
	inProse                         // a description or a comment
	knownClosed                     // known to be closed, so what is inside is its own
	hidSkeleton                     // hid a part of the skeleton while its end tag was out of sight
)

func (r *reader) top() *frame { return &r.stack[len(r.stack)-1] }

// push lets the caller fill in the frame where it lies: copying a struct whose
// small fields were just written stalls the processor.
func (r *reader) push(key nameKey) *frame {
	r.stack = append(r.stack, frame{})
	added := r.top()
	added.key = key
	return added
}

func (r *reader) pushSkeleton() error {
	t := &r.scan.tag
	added := r.push(t.key)
	added.anchor, added.element = uint16(len(r.stack)-1), t.element
	if t.empty {
		return r.end()
	}
	return nil
}

func (r *reader) pushSide() error {
	t := &r.scan.tag
	if len(r.stack) > maxDepth {
		return overLimit("elements are nested more than %d deep", maxDepth, "export the track again as plain GPX")
	}
	top := r.top()
	within := top.within
	switch t.element {
	case extensionsElement:
		within |= inExtension
	case proseElement:
		within |= inProse
	case placeElement, waypointElement:
		within |= inPlace | elsewhere
	case pointElement, measureElement:
		within |= elsewhere
	default:
	}
	if len(t.attributes) > 0 && t.prefix == 0 && !r.doc.owns(t) {
		within |= inExtension
	}
	added := r.push(t.key)
	added.anchor, added.within, added.waypoint = top.anchor, within, t.element == waypointElement
	return nil
}

// end closes the element that the tag names, and those left open inside it.
func (r *reader) end() error {
	at := find(r.stack, r.scan.tag.key)
	if at == 0 {
		r.strayEndTag()
		return nil
	}
	if at+1 < len(r.stack) {
		if r.top().within&hidSkeleton != 0 && r.stack[at].element != otherElement {
			return &outcome.Fault{
				Reason: outcome.Damaged,
				Cause:  "an extension, waypoint or route is never closed, so its points cannot be told from the track's",
				Fix:    "add the missing end tag, or export the track again",
			}
		}
		if r.abandon(at + 1); at >= len(r.stack) {
			return nil // damage has ended this element too
		}
	}
	ended := r.stack[at].element
	r.stack = r.stack[:at]
	switch ended {
	case pointElement:
		return r.endPoint()
	case trackElement:
		r.inTrack = false
	case gpxElement:
		r.inTrack = false
		r.file.Damaged = r.file.Damaged || unreadableTail(r.scan.ahead())
	default:
	}
	return nil
}

// find gives the index of the innermost frame with that key, or 0.
func find(stack []frame, key nameKey) int {
	at := len(stack) - 1
	for at > 0 && stack[at].key != key {
		at--
	}
	return at
}

// abandon ends the frames from that index up, which have no end tag.
func (r *reader) abandon(from int) {
	if r.leftOpen(from) {
		r.damage()
	}
	for len(r.stack) > from {
		r.inTrack = r.inTrack && r.top().element != trackElement
		r.stack = r.stack[:len(r.stack)-1]
	}
}

// leaveDocument ends whatever is open where another document starts.
func (r *reader) leaveDocument() {
	r.file.Damaged = r.file.Damaged || r.top().anchor > 0
	r.stack, r.inTrack, r.pace = r.stack[:1], false, pace{}
}
