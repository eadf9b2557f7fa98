package jsondoc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"unicode/utf8"

	"crumbs/model/day"
	"crumbs/model/outcome"
)

// Most damage breaks the syntax. This file finds the damage that does not: bytes
// garbled from one string to another, and a block cut out or repeated from one
// point to another. Either can give one employee's points to another.

var errDamagedInside = &outcome.Fault{
	Reason: outcome.Damaged, Cause: "part of the document is garbled, missing or repeated", Fix: "export or copy it again",
}

// secondDigits is the length of every unix second from 2001 to 2286.
const secondDigits = 10

// longestKey is more than any way to write a time takes.
const longestKey = 48

// traces are what the parser noticed in an object's tracking map.
type traces struct {
	proof   bool // the map is there twice, or a key is garbled
	oddKeys int  // numbers of the wrong length
}

func (o *object) isDamaged() bool {
	isOurs := o.HasTracking || o.has("employeeId", "audit")
	return o.proof || isOurs && slices.ContainsFunc(o.Fields, isGarbledField) || o.isSpliced()
}

func isGarbledField(field day.Field) bool {
	switch field.Name {
	case "type", "email", "audit", "_rev", "rev", "seq", "value", "changes":
		return isGarbled(field.Value)
	}
	return isGarbled([]byte(field.Name))
}

// isGarbled reports whether text has a long stretch without a quote that is not
// UTF-8, or is full of signs that names and versions lack.
func isGarbled(text []byte) bool {
	const longestName = 64
	if len(text) <= longestName {
		return false
	}
	for stretch := range bytes.SplitSeq(text, []byte(`"`)) {
		signs := 0
		for _, c := range string(stretch) {
			if c == utf8.RuneError || bytes.ContainsRune([]byte("|~^`<>{}[]#$%*;\x7f"), c) {
				signs++
			}
		}
		if len(stretch) > longestName && signs > len(stretch)/16 {
			return true
		}
	}
	return false
}

// isSpliced looks for a place in the map where two distant parts were joined.
// A wrong pointCount alone proves nothing, as some apps let it go stale.
func (o *object) isSpliced() bool {
	const fewestPoints, shortestRun = 8, 3
	entries := len(o.Points) + o.Malformed
	stated, err := strconv.Atoi(string(o.get("pointCount")))
	if err == nil && o.endsWithOtherPoints(stated != entries) {
		return true
	}
	if err != nil || stated == entries || len(o.Points) < fewestPoints {
		return false
	}
	var (
		stepsBack []int
		jumps     int
	)
	for i := 1; i < len(o.Points); i++ {
		if o.Points[i].Time < o.Points[i-1].Time {
			stepsBack = append(stepsBack, i)
		} else if !day.Reachable(o.Points[i-1], o.Points[i]) {
			jumps++
		}
	}
	if len(stepsBack) > 2 {
		return false // this writer does not keep the points in order
	}
	if jumps > 2 {
		jumps = 0 // a bad receiver: a join leaves one jump, or two around a point of mixed digits
	}
	if repeats := o.repeatedPoints(); repeats > 1 {
		return entries-repeats != stated
	}
	inMiddle := len(stepsBack) == 1 && stepsBack[0] >= shortestRun && stepsBack[0] <= len(o.Points)-shortestRun
	return inMiddle && stated != len(o.Points) || stated > entries && o.Malformed+o.oddKeys+len(stepsBack)+jumps > 0 && o.holdsItsLast()
}

func (o *object) repeatedPoints() int {
	sorted := slices.SortedFunc(slices.Values(o.Points), func(a, b day.Point) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Lat, b.Lat), cmp.Compare(a.Lon, b.Lon))
	})
	return len(sorted) - len(slices.Compact(sorted))
}

// last gives the point that the document states to be its newest.
func (o *object) last() (day.Point, bool) {
	var last [3]float64
	err := json.Unmarshal(o.get("last"), &last)
	return day.Point{Time: int64(last[2]), Lat: last[0], Lon: last[1]}, err == nil && last[2] > 0
}

// holdsItsLast reports whether "last" is in the map, which shows that the
// writer keeps such fields up to date.
func (o *object) holdsItsLast() bool {
	last, stated := o.last()
	return stated && slices.ContainsFunc(o.Points, func(p day.Point) bool { return p.Time == last.Time || p.Lon == last.Lon })
}

// endsWithOtherPoints reports whether the map has lost the document's "last" and
// goes on with another trail. A "last" that is only stale is still in the map, as
// no point is ever taken out. Where the count is right, only a step back in time
// shows the join; otherwise so does a pause, a jump, or a point after "last".
func (o *object) endsWithOtherPoints(miscounted bool) bool {
	const (
		longestDay = 50 * 60 * 60 // a date lasts this long in all zones together
		pause      = 15 * 60
	)
	if !miscounted && slices.IsSortedFunc(o.Points, func(a, b day.Point) int { return cmp.Compare(a.Time, b.Time) }) {
		return false
	}
	last, stated := o.last()
	if !stated || len(o.Points) == 0 || slices.ContainsFunc(o.Points, func(p day.Point) bool { return p.Time == last.Time }) {
		return false
	}
	// A "last" that this trail could not have led to is nonsense, and shows nothing.
	if first := o.Points[0]; last.Time <= first.Time || last.Time > first.Time+longestDay || !day.Reachable(first, last) {
		return false
	}
	for i := 1; i < len(o.Points); i++ {
		before, p := o.Points[i-1], o.Points[i]
		if p.Time < before.Time || p.Time > before.Time+pause || p.Time > last.Time || !day.Reachable(before, p) {
			return true
		}
	}
	return false
}
