package retention

import (
	"slices"
	"time"

	"crumbs/model/day"
)

// FileGroup is one inbox file, or several that the rules treat alike.
type FileGroup struct {
	Files   int64     `json:"files"`
	Expires time.Time `json:"expires"`
	// ErasedAt is since when an erasure is known to cover them, and Erased are the people concerned.
	ErasedAt time.Time `json:"erasedAt,omitzero"`
	Erased   []Person  `json:"erased,omitempty"`
	// Holds are the numbers of the holds that cover them, released ones too.
	Holds []int64 `json:"holds,omitempty"`
	// LastHold is the number of the newest hold that they were compared with.
	LastHold int64 `json:"lastHold,omitempty"`
	// UnknownSince is set for files that may hold anyone. It is when the first of them arrived.
	UnknownSince time.Time `json:"unknownSince,omitzero"`
}

// JudgeFiles says where a group of files stands.
func (r *Rules) JudgeFiles(g *FileGroup) State {
	state := State{Expired: !g.Expires.After(r.Now), Erased: !g.ErasedAt.IsZero()}
	due := g.Expires
	if state.Erased {
		due = Earlier(due, g.ErasedAt)
	}
	for i := range r.Holds {
		if hold := &r.Holds[i]; slices.Contains(g.Holds, hold.Number) {
			state.Held = state.Held || hold.ReleasedAt.IsZero()
			due = Later(due, hold.ReleasedAt)
		}
	}
	if state.MustDestroy() {
		state.Due = due
	}
	return state
}

// FileSummary is enough to judge the files of an inbox later on, without seeing them.
type FileSummary struct {
	At      time.Time   `json:"at"`
	Waiting int64       `json:"waiting,omitempty"`
	Failed  int64       `json:"failed,omitempty"`
	Groups  []FileGroup `json:"groups,omitempty"`
}

// CountFiles adds the files of a summary, as they stand now.
func (h *Holdings) CountFiles(r *Rules, summary *FileSummary) {
	cuts := r.CutsSince(summary.At)
	for _, g := range summary.Groups {
		expires := g.Expires
		for _, cut := range cuts {
			g.Expires = Earlier(g.Expires, Later(g.Expires.AddDate(0, 0, cut.To-cut.From), cut.At))
		}
		// Nothing says whose days the files hold, so any tightening may concern them.
		for _, t := range r.TighteningsSince(summary.At) {
			sooner := t.At
			if t.Days > 0 {
				sooner = Later(t.At, expires.AddDate(0, 0, t.Days-r.DaysAt(summary.At)))
			}
			g.Expires = Earlier(g.Expires, sooner)
		}
		state := r.JudgeFiles(&g)
		h.Count(r, state, g.Files)
		h.NoteShared(g.Erased, state.Remains(g.Files))
		if g.UnknownSince.IsZero() {
			continue
		}
		for _, person := range r.ErasedAfter(g.UnknownSince) {
			if !slices.Contains(g.Erased, person) {
				h.Note(person, Remains{Unknown: g.Files})
			}
		}
	}
}

// CountUnseenInbox adds an inbox that cannot be seen, by the summary of its last
// sweep. It may hold anyone who was erased since. The summary is zero if no sweep is on record.
func (h *Holdings) CountUnseenInbox(r *Rules, last *FileSummary) {
	// The summary does not say whose days the files hold. So of the later holds, only one on
	// everyone and every date is sure to cover them, and no tightening is sure to concern them.
	h.countEither(func(into *Holdings, atBest bool) {
		rules, covered := *r, *last
		if covered.Groups = slices.Clone(last.Groups); atBest {
			rules.Tightenings = nil
		}
		for i := range covered.Groups {
			g := &covered.Groups[i]
			for _, hold := range r.Holds {
				surely := hold.Everyone && hold.From == OpenFrom && hold.To == OpenTo
				possibly := hold.From <= day.DateOf(last.At, time.UTC)+day.MaxDaysAhead
				if hold.Number > g.LastHold && (surely || atBest && possibly) {
					g.Holds = append(slices.Clip(g.Holds), hold.Number)
				}
			}
		}
		into.CountFiles(&rules, &covered)
	})
	sweptAt := last.At
	if sweptAt.After(r.Now) { // the clock was wrong, so any erasure may have come later
		sweptAt = time.Time{}
	}
	for _, person := range r.ErasedAfter(sweptAt) {
		h.Note(person, Remains{Unknown: 1})
	}
}
