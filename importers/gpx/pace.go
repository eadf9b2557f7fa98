package gpx

import (
	"math"
	"math/bits"

	"crumbs/model/day"
)

// An oddity counts as damage if the points around it have none, and something
// else is wrong there: a second oddity that loose markup does not explain, no
// time or position, or fewer points than the pace of the trail calls for.

// oddity is a set of faults that may or may not be damage.
type oddity uint8

const (
	oddValue   oddity = 1 << iota // a time or coordinate of an unusual form
	oddMarkup                     // an element left open, text out of place, or an unknown end tag
	oddEndTag                     // the end of an element of GPX that is not open
	oddRemains                    // what may be part of a tag
	oddRun                        // a long run of bytes that is no word
	oddGrave                      // what no producer writes in that place

	noOddity oddity = 0
)

// isGrave reports whether the oddities are more than one slip would cause.
func (o oddity) isGrave() bool { return o&oddGrave != 0 || bits.OnesCount8(uint8(o)) > 1 }

// pace follows the points of a track, to notice where some are missing.
type pace struct {
	last     int64    // the latest time; 0 before the first
	gaps     [2]int64 // the latest seconds from point to point
	points   int64    // read since last
	tidyFor  int      // for how many more points an oddity is unusual
	suspect  bool     // an unusual oddity awaits the next time
	oddStart bool     // the first point was gravely odd, which the second may show to be a habit
}

// note takes the oddities between two points.
func (p *pace) note(odd oddity) {
	if odd != noOddity && p.tidyFor > 0 {
		p.suspect, p.tidyFor = true, p.tidyFor-1
	}
}

// showsLoss takes a point with its oddities. It reports whether points were
// lost up to here, and whether this one is itself in doubt.
func (p *pace) showsLoss(fix *day.Fix, odd oddity) (lost, doubtful bool) {
	const oddInARow = 3 // more is the producer's habit
	unusual := odd != noOddity && p.tidyFor > 0
	if odd == noOddity {
		lost, p.tidyFor, p.oddStart = p.oddStart, oddInARow, false
	} else {
		grave := odd.isGrave() || odd != oddValue && (!fix.HasTime || math.IsNaN(fix.Lat+fix.Lon))
		p.note(odd)
		if p.oddStart = odd.isGrave() && p.last == 0 && p.points == 0; grave && unusual {
			p.points, p.suspect = p.points+1, false
			return true, true
		}
	}
	if p.points++; !fix.HasTime {
		return lost, false
	}
	gap := fix.Time - p.last
	if lost = lost || p.suspect && p.isOutOfStep(gap); !lost && p.last != 0 {
		p.gaps[0], p.gaps[1] = p.gaps[1], gap
	}
	p.last, p.points, p.suspect = fix.Time, 0, unusual
	return lost, lost && unusual
}

func (p *pace) isOutOfStep(gap int64) bool {
	usual := max(p.gaps[0], p.gaps[1])
	return usual > 0 && (gap >= (p.points+1)*usual || gap < 0 || gap == 0 && min(p.gaps[0], p.gaps[1]) > 0)
}
