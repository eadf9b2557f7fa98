package lifecycle_test

import "slices"

// These two are different people until a roster says otherwise.
var currentID, formerID = people[1], people[2]

func (m *model) idsOf(person string) []string {
	if both := []string{currentID, formerID}; m.renamed && slices.Contains(both, person) {
		return both
	}
	return []string{person}
}

// addHold gives each of the person's ids a hold of the case.
func (m *model) addHold(h hold) {
	for _, h.person = range m.idsOf(h.person) {
		if !slices.ContainsFunc(m.holds, func(other *hold) bool { return *other == h }) {
			m.holds = append(m.holds, new(h))
		}
	}
}

// rename extends the holds in force, and no erasure.
func (m *model) rename() {
	m.renamed = true
	for _, h := range m.holdsInForce() {
		m.addHold(*h)
	}
}

// missesAnID reports whether an erasure would have taken a stored day, had it known of the day's id.
func (m *model) missesAnID(e *erasure) bool {
	return slices.ContainsFunc(m.storedDays(), func(d day) bool {
		return slices.Contains(m.idsOf(e.person), d.person) && m.lastErasure(d.person) == nil && d.date <= e.through
	})
}

// possibleStatesOf are those of a receipt, which is as far on as the least advanced of its ids.
func (m *model) possibleStatesOf(e *erasure) []string {
	order, states := []string{complete, held, unfinished}, []string{complete}
	for _, id := range e.ids {
		var combined []string
		for _, own := range m.possibleStates(id) {
			for _, other := range states {
				combined = append(combined, order[max(slices.Index(order, own), slices.Index(order, other))])
			}
		}
		states = combined
	}
	return states
}
