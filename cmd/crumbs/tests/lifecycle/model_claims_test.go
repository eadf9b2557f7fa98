package lifecycle_test

import (
	"slices"
	"time"
)

// The states of an erasure.
const (
	complete   = "complete"
	held       = "held"
	unfinished = "unfinished"
)

// overdue reports whether something surely is overdue now, and whether something may be.
func (m *model) overdue() (surely, maybe bool) {
	latest, earliest := m.overdueFrom()
	return m.reached(latest), m.reached(earliest)
}

func (m *model) overdueFrom() (latest, earliest time.Time) {
	latest, earliest = m.forbiddenDue(), m.forbiddenDue()
	for d := range m.rows {
		latest, earliest = earlier(latest, m.due(d)), earlier(earliest, m.due(d))
	}
	for _, f := range m.files {
		latest, earliest = earlier(latest, m.mustGo(f)), earlier(earliest, m.mayGo(f))
	}
	if m.backfill != nil {
		latest, earliest = earlier(latest, m.backfill.erasedAt(m)), earlier(earliest, m.backfill.erasedAt(m))
	}
	// A temporary file has one retention period at most.
	latest, earliest = earlier(latest, later(m.killed.AddDate(0, 0, m.retention), m.retentionSet)), earlier(earliest, m.killed)
	return latest.Add(m.grace), earliest.Add(m.grace)
}

// noteLateness follows every change of the time or the rules.
func (m *model) noteLateness() {
	mark := func(dates map[date]bool, from time.Time) {
		for d := dateOf(from.UTC()); m.reached(from) && d <= dateOf(m.now); d++ {
			dates[d] = true
		}
	}
	latest, earliest := m.overdueFrom()
	mark(m.late, later(latest, m.judged))
	mark(m.maybeLate, earliest)
	m.judged = m.now
	m.inDoubt = m.inDoubt || !m.mounted && (len(m.holds) > 0 || m.changedRules)
}

// period is a range of UTC dates.
type period struct{ from, to date }

func (p period) hasAny(dates map[date]bool) bool {
	for d := range dates {
		if p.from <= d && d <= p.to {
			return true
		}
	}
	return false
}

func (m *model) lifetime() period { return period{dateOf(m.created), dateOf(m.now)} }

// stretches cuts the lifetime wherever the model's verdict changes.
func (m *model) stretches() (all []period) {
	life := m.lifetime()
	for d := life.from; d <= life.to; d++ {
		if d == life.from || m.late[d] != m.late[d-1] || m.maybeLate[d] != m.maybeLate[d-1] {
			all = append(all, period{from: d})
		}
		all[len(all)-1].to = d
	}
	return all
}

// lastErasure is the one that all of a person's receipts are judged by.
func (m *model) lastErasure(person string) *erasure {
	all := filter(m.erasures, func(e *erasure) bool { return e.person == person })
	if len(all) == 0 {
		return nil
	}
	return all[len(all)-1]
}

// cameAfter reports whether the file is no concern of the erasure: it came later,
// and nothing has shown yet whose it is.
func (f *file) cameAfter(e *erasure) bool {
	return f.arrived.After(e.at) && (f.waits() || f.broken())
}

// possibleStates are those in which the person's erasure may be now.
func (m *model) possibleStates(person string) []string {
	e := m.lastErasure(person)
	var left, maybeLeft, kept, maybeKept bool
	for _, d := range filter(m.storedDays(), e.covers) {
		kept, left = kept || m.held(d), left || !m.held(d)
	}
	for _, f := range m.files {
		has := slices.ContainsFunc(f.parts, func(p part) bool { return e.covers(p.day) })
		switch {
		case f.waits() || f.broken():
			maybeLeft = maybeLeft || has || f.arrived.Before(e.at)
			maybeKept = maybeKept || has && m.freedAt(f.mayBeHeld).Equal(never)
			left = left || f.broken() && !has && f.arrived.Before(e.at)
		case has && m.freedAt(f.mayBeHeld).Equal(never):
			kept = true
		case has:
			left = true
		}
	}
	left = left || !m.mounted && m.swept.Before(e.at) || m.backfill != nil && m.backfill.part.person == person
	left = left || m.killed.Before(e.at) || m.missesAnID(e)
	// The table's files are rewritten only by a purge, and only where no hold is in the way.
	for _, h := range m.holds {
		if h.person == "" || h.person == person {
			maybeLeft, maybeKept = maybeLeft || h.released.After(m.purged), maybeKept || h.released.IsZero()
		}
	}
	if left {
		return []string{unfinished}
	}
	states := []string{complete}
	if kept {
		states = nil
	}
	if kept || maybeKept {
		states = append(states, held)
	}
	if maybeLeft {
		states = append(states, unfinished)
	}
	return states
}

// mayBeNamed reports whether anything but the erased days gives crumbs a reason to keep the person's id.
func (m *model) mayBeNamed(e *erasure) bool {
	if _, listed := m.roster[e.person]; listed {
		return true
	}
	isTheirs := func(d day) bool { return d.person == e.person }
	return m.reached(m.killed) || slices.ContainsFunc(m.storedDays(), isTheirs) ||
		slices.ContainsFunc(m.files, func(f *file) bool { return slices.ContainsFunc(f.days(), isTheirs) }) ||
		m.freedAt(func(h *hold) bool { return h.person == e.person }).After(m.purged)
}
