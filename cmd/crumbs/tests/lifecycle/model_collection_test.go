package lifecycle_test

import (
	"slices"
	"time"
)

// briefDays is the retention of the group "brief". No default is shorter.
const briefDays = 2

// entry is a person's line in the roster.
type entry struct {
	start         date
	brief, atHome bool // every track lies near one place, which may be their home
}

// collection is the roster and the rules of collection. A day's points lie close
// together, so each rule takes all of them or none.
type collection struct {
	roster       map[string]entry
	daysOff      []time.Weekday
	homeRadius   bool
	changedRules bool
	// renamed says that the roster gives formerID as an earlier id of currentID. No later one takes that back.
	renamed bool

	// untrimmed are the forbidden days that a hold kept, with when they were last judged.
	untrimmed map[day]time.Time
	// trimmed is since when the bytes of removed days have awaited a purge, or never.
	trimmed time.Time
	// removed are those days.
	removed map[day]bool
}

func (m *model) forbids(d day) bool {
	e := m.roster[d.person]
	return d.date < e.start || e.atHome && m.homeRadius || slices.Contains(m.daysOff, d.date.start(time.UTC).Weekday())
}

// changeRules follows a new roster or new rules of collection.
func (m *model) changeRules() {
	m.changedRules = true
	for _, f := range m.files {
		// A raw file has points that the table lacks, so it may go whenever a rule has changed.
		f.earliest = earlier(f.earliest, m.now)
		for _, p := range f.parts {
			_, stored := m.rows[p.day]
			if _, noted := m.untrimmed[p.day]; stored && !noted && !p.damaged && !f.waits() && m.forbids(p.day) {
				f.latest = earlier(f.latest, m.now)
			}
		}
	}
	for d, expires := range m.rows {
		if m.roster[d.person].brief {
			m.rows[d] = earlier(expires, later((d.date+briefDays).start(m.zone), m.now))
		}
	}
	m.trim()
}

func (m *model) trim() {
	for _, d := range m.storedDays() {
		delete(m.untrimmed, d)
		switch {
		case !m.forbids(d):
		case m.held(d):
			m.untrimmed[d] = m.now
		default:
			m.removeForbidden(d)
		}
	}
}

func (m *model) removeForbidden(d day) {
	m.drop(d)
	delete(m.untrimmed, d)
	m.removed[d] = true
	m.trimmed = earlier(m.trimmed, m.now)
}

func (m *model) purgeForbidden() {
	for d := range m.untrimmed {
		if !m.held(d) {
			m.removeForbidden(d)
		}
	}
	m.destroyedDays, m.trimmed = m.destroyedDays || m.reached(m.trimmed), never
	clear(m.removed)
}

// forbiddenDue is from when a purge should have destroyed forbidden points.
func (m *model) forbiddenDue() time.Time {
	due := m.trimmed
	for d, noted := range m.untrimmed {
		due = earlier(due, later(noted, m.dayFreedAt(d)))
	}
	return due
}

// judgeFilesJustRead has a file go at once if the rules kept any of its points out.
func (m *model) judgeFilesJustRead() {
	for _, f := range filter(m.files, func(f *file) bool { return f.read.Equal(m.now) }) {
		for _, p := range f.parts {
			if m.forbids(p.day) || m.roster[p.person].brief {
				f.earliest = earlier(f.earliest, m.now)
			}
			if m.forbids(p.day) && !p.damaged && !m.wasRetracted(p) {
				f.latest = earlier(f.latest, m.now)
			}
		}
	}
}
