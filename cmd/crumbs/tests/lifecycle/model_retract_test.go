package lifecycle_test

import (
	"slices"
	"time"
)

// retract takes a person's days of a period back, or only their GPX. Everybody works
// in one zone, so a day that keeps its phone's part keeps its expiry too. It gives
// the files that belong in failed/ from now on.
func (m *model) retract(person string, p period, gpxOnly bool) (moved []*file) {
	concerns := func(it part) bool {
		return it.person == person && p.from <= it.date && it.date <= p.to && !m.held(it.day) && (it.gpx || !gpxOnly)
	}
	for _, f := range m.files {
		if m.mounted && !f.waits() && !f.broken() && slices.ContainsFunc(f.parts, concerns) {
			moved = append(moved, f)
		}
	}
	for _, d := range filter(m.storedDays(), func(d day) bool { return !m.reached(m.due(d)) }) {
		taken := filter(m.partsOf[d], concerns)
		if len(taken) == 0 {
			continue
		}
		// That is when the date has expired in the last zone.
		m.retracted[d] = retracted{append(m.retracted[d].parts, taken...), (d.date + date(m.retention)).start(time.UTC).Add(12 * time.Hour)}
		if m.partsOf[d] = slices.DeleteFunc(m.partsOf[d], concerns); len(m.partsOf[d]) == 0 {
			m.destroy(d)
		}
	}
	return moved
}

// retracted are the parts of a day that a run leaves out, up to the first purge after a time.
type retracted struct {
	parts []part
	until time.Time
}

func (m *model) wasRetracted(p part) bool {
	return m.admits(p) && slices.Contains(m.retracted[p.day].parts, p)
}
