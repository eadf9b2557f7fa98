package retention

import "time"

// LogCutoff is the time up to which entries of the operator log have expired.
func (r *Rules) LogCutoff() time.Time { return r.Now.AddDate(0, 0, -r.Policy.LogDays) }

// JudgeLogEntry says where an entry of the operator log stands. The one that
// placed a hold stays for as long as the hold does.
func (r *Rules) JudgeLogEntry(at time.Time, placedHold int64) State {
	state, due := State{Expired: !at.After(r.LogCutoff())}, at.UTC().AddDate(0, 0, r.Policy.LogDays)
	for i := range r.Holds {
		if hold := &r.Holds[i]; hold.Number == placedHold {
			state.Held, due = hold.ReleasedAt.IsZero(), Later(due, hold.ReleasedAt)
		}
	}
	// If an earlier policy kept the entry for longer, it is due only from when that policy ended.
	for i := 1; i < len(r.History); i++ {
		if since := r.History[i].Since; at.UTC().AddDate(0, 0, r.History[i-1].LogDays).After(since) {
			due = Later(due, since)
		}
	}
	if state.MustDestroy() {
		state.Due = due
	}
	return state
}
