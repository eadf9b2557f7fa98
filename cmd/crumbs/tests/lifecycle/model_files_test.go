package lifecycle_test

import (
	"slices"
	"time"
)

// file is an upload that is still in the inbox.
type file struct {
	name string
	// parts can be attributed. The days in hidden are in the file too, but no import can tell.
	parts  []part
	hidden []day
	// ownerInDoubt says that it is a GPX file whose points were retracted.
	ownerInDoubt bool

	arrived time.Time
	read    time.Time // zero while it waits
	// window is the retention period at its arrival.
	window int
	// It expires between these two.
	earliest, latest time.Time
}

func (f *file) waits() bool { return f.read.IsZero() }
func (f *file) broken() bool {
	return f.ownerInDoubt || len(f.hidden) > 0 || slices.ContainsFunc(f.parts, func(p part) bool { return p.damaged })
}

func (f *file) days() []day {
	days := slices.Clone(f.hidden)
	for _, p := range f.parts {
		days = append(days, p.day)
	}
	return days
}

func (m *model) upload(f *file) {
	m.tick()
	f.arrived, f.window, f.earliest, f.latest = m.now, m.retention, never, never
	m.boundExpiry(f)
	m.files = append(m.files, f)
}

// boundExpiry applies the policy in force. A file goes with its first day, or one
// retention period after it came. The hour allows for a change of the clocks.
func (m *model) boundExpiry(f *file) {
	first, firstKnown, period := never, never, time.Duration(m.retention)*oneDay
	for _, p := range f.parts {
		if first = earlier(first, m.expiry(p, m.retention)); !p.damaged {
			firstKnown = earlier(firstKnown, m.expiry(p, m.retention))
		}
	}
	f.earliest = earlier(f.earliest, later(m.now, earlier(first, f.arrived.Add(period)).Add(-time.Hour)))
	// A waiting file ages by the host's clock too, which stands still here.
	if !f.waits() {
		f.latest = earlier(f.latest, later(m.now, earlier(firstKnown, f.read.Add(period)).Add(time.Hour)))
	}
}

func (m *model) importInbox() {
	for _, f := range filter(m.files, (*file).waits) {
		m.read(f)
		m.boundExpiry(f)
	}
}

// read is what a run does with a file.
func (m *model) read(f *file) {
	f.ownerInDoubt = slices.ContainsFunc(f.parts, func(p part) bool { return p.gpx && m.wasRetracted(p) })
	m.store(slices.DeleteFunc(slices.Clone(f.parts), m.wasRetracted)...)
	f.read = m.now
}

// retry reads files again, which does not lengthen their lives.
func (m *model) retry(files []*file) {
	for _, f := range files {
		m.read(f)
	}
}

// fileErasedAt is when the first erasure of a readable day in the file was made.
func (m *model) fileErasedAt(f *file) time.Time {
	at := never
	for _, p := range f.parts {
		at = earlier(at, m.erasedAt(p.day))
	}
	return at
}

// mayGo is the earliest time at which the rules let the file be destroyed.
func (m *model) mayGo(f *file) time.Time {
	arrived := dateOf(f.arrived)
	return later(earlier(f.earliest, m.fileErasedAt(f)), f.arrived, m.freedAt(func(h *hold) bool {
		return slices.ContainsFunc(f.parts, func(p part) bool { return h.covers(p.day) }) ||
			f.broken() && h.from <= arrived && arrived-date(f.window) <= h.to
	}))
}

// mayBeHeld allows for any hold on a file whose contents may not be known.
func (f *file) mayBeHeld(h *hold) bool {
	return f.broken() || f.waits() || slices.ContainsFunc(f.days(), h.covers)
}

// mustGo is the time from which the rules surely want the file destroyed.
func (m *model) mustGo(f *file) time.Time {
	if f.waits() {
		return never
	}
	return later(earlier(f.latest, m.fileErasedAt(f)), f.read, m.freedAt(f.mayBeHeld))
}

// mustStay also keeps a waiting file for as long as it has a day to import.
func (m *model) mustStay(f *file) bool {
	return !m.reached(m.mayGo(f)) || f.waits() && slices.ContainsFunc(f.parts, m.admits)
}

// mustBeGone allows a file that failed one day in which to be retried.
func (m *model) mustBeGone(f *file, failed bool) bool {
	mayBeRetried := failed && m.fileErasedAt(f).After(m.swept) && m.swept.Sub(f.read) < oneDay
	return !m.mustGo(f).After(m.swept) && !mayBeRetried
}

// isUnseen reports whether crumbs has had no chance to notice the file.
func (m *model) isUnseen(f *file) bool { return f.arrived.After(m.swept) }
