package retention

import (
	"cmp"
	"slices"
	"time"

	"crumbs/model/day"
)

// BackupSummary is enough to judge a backup later on, without reaching it.
type BackupSummary struct {
	// DaysAt is when it last had every day of the table, and RulesAt when it last
	// had the holds, erasures, policy and ledger. Both are zero until the first refresh ends.
	DaysAt    time.Time `json:"daysAt,omitzero"`
	RulesAt   time.Time `json:"rulesAt,omitzero"`
	Encrypted bool      `json:"encrypted,omitempty"`
	// RulesDigest and Policy are those of the rules in it.
	RulesDigest int64  `json:"rulesDigest,string"`
	Policy      Policy `json:"policy,omitzero"`
	// Frozen says that its last refresh found a fault in the database, and copied no day.
	Frozen bool `json:"frozen,omitempty"`
	// LastErasure is the number up to which erasures have been carried out in it.
	LastErasure int64 `json:"lastErasure"`
	// Mentioned are erased people whose ids may still be in its copy of the holds or the roster.
	Mentioned []Person     `json:"mentioned,omitempty"`
	Dates     []BackupDate `json:"dates,omitempty"`
}

// BackupDate sums up the days of one date in a backup.
type BackupDate struct {
	Date day.Date `json:"date"`

	Groups []DayGroup `json:"groups"`
	// LastHold is the number of the newest hold at the time of the grouping.
	LastHold int64 `json:"lastHold,omitempty"`
}

// DayGroup is days of one date that the rules treat alike.
type DayGroup struct {
	Days      int64 `json:"days"`
	ExpiresAt int64 `json:"expiresAt"`
	// Person is zero unless a hold or an erasure names them.
	Person Person `json:"person,omitzero"`
}

// GroupDays merges days that the rules treat alike. Each element of days is one day.
func (r *Rules) GroupDays(date day.Date, days []DayGroup) BackupDate {
	var groups []DayGroup
	named := map[Person]bool{}
	for _, hold := range r.Holds {
		named[hold.Person] = true
	}
	counts := map[DayGroup]int64{}
	for _, one := range days {
		if _, erased := r.Erasures[one.Person]; !erased && !named[one.Person] {
			one.Person = Person{}
		}
		counts[DayGroup{ExpiresAt: one.ExpiresAt, Person: one.Person}]++
	}
	for group, n := range counts {
		group.Days = n
		groups = append(groups, group)
	}
	slices.SortFunc(groups, func(a, b DayGroup) int {
		return cmp.Or(cmp.Compare(a.ExpiresAt, b.ExpiresAt), ComparePeople(a.Person, b.Person))
	})
	return BackupDate{Date: date, Groups: groups, LastHold: r.LastHold()}
}

// JudgeCopied says where days in a backup stand. It does not know their zones, so
// after a cut it takes the latest expiry that the shorter policy gives in any zone.
func (r *Rules) JudgeCopied(date day.Date, group DayGroup) State {
	return r.JudgePerson(group.Person, date, Earlier(time.Unix(group.ExpiresAt, 0), r.LatestExpiry(date)))
}

// StandingOf counts the days of a date in a backup.
func (r *Rules) StandingOf(date *BackupDate) (standing Standing) {
	for _, group := range date.Groups {
		standing.Count(r, r.JudgeCopied(date.Date, group), group.Days)
	}
	return standing
}

// Removal counts days that changed or went in the table after a backup's last refresh. The
// backup's summary counts them as live, but its versions of them are due for destruction.
type Removal struct {
	Due  time.Time
	Days int64
	// Doubtful says that the backup may have no such day.
	Doubtful bool
}

// ShortenedSince finds the dates of a backup on which days may have expired early, because a
// group's retention was cut after the last refresh. The summary does not say whose days a date
// has, so each such date counts as one doubtful day.
func (r *Rules) ShortenedSince(backup *BackupSummary) (removals []Removal) {
	cuts := r.TighteningsSince(backup.DaysAt)
	for i := range backup.Dates {
		date, due := backup.Dates[i].Date, time.Time{}
		for _, cut := range cuts {
			expiry := Later(cut.At, time.Unix(date.LatestExpiry(cut.Days), 0))
			isFree := func(person Person) bool { return !r.JudgePerson(person, date, expiry).Held }
			if cut.Days > 0 && !expiry.After(r.Now) && (due.IsZero() || expiry.Before(due)) && slices.ContainsFunc(cut.People, isFree) {
				due = expiry
			}
		}
		if !due.IsZero() && r.StandingOf(&backup.Dates[i]).Live > 0 {
			removals = append(removals, Removal{Due: due, Days: 1, Doubtful: true})
		}
	}
	return removals
}

// CountBackup adds a backup's days as they stand now. Each removal turns some of its live days
// into due ones. An erasure that has not reached the backup counts as unknown.
func (h *Holdings) CountBackup(r *Rules, backup *BackupSummary, removals []Removal) {
	liveElsewhere := h.Live
	h.countEither(func(into *Holdings, atBest bool) {
		for i := range backup.Dates {
			into.countDate(r, &backup.Dates[i], atBest)
		}
		for _, removal := range removals {
			if days := min(removal.Days, into.Live-liveElsewhere); days > 0 && (!atBest || !removal.Doubtful) {
				into.Live -= days
				into.Count(r, State{Due: removal.Due}, days)
			}
		}
	})
	for person, erasure := range r.Erasures {
		// A hold's row has the employee id until the purge after its release.
		releasedSince := func(hold Hold) bool { return hold.Person == person && hold.ReleasedAt.After(backup.RulesAt) }
		if erasure.Number > backup.LastErasure || slices.Contains(backup.Mentioned, person) ||
			!backup.RulesAt.IsZero() && slices.ContainsFunc(r.Holds, releasedSince) {
			h.Note(person, Remains{Unknown: 1})
		}
	}
}

// countDate takes it, at best, that each personal hold which is newer than the groups keeps one unnamed day.
func (h *Holdings) countDate(r *Rules, date *BackupDate, atBest bool) {
	var newer []Person
	for _, hold := range r.Holds {
		if atBest && !hold.Everyone && hold.Number > date.LastHold && hold.spans(date.Date) && !slices.Contains(newer, hold.Person) {
			newer = append(newer, hold.Person)
		}
	}
	for _, group := range date.Groups {
		for ; group.Person == (Person{}) && group.Days > 0 && len(newer) > 0; group.Days, newer = group.Days-1, newer[1:] {
			state := r.JudgeCopied(date.Date, group)
			if theirs := r.JudgeCopied(date.Date, DayGroup{ExpiresAt: group.ExpiresAt, Person: newer[0]}); theirs.Held || state.MustDestroy() && theirs.Due.After(state.Due) {
				state = theirs
			}
			h.Count(r, state, 1)
		}
		if group.Days == 0 {
			continue
		}
		state := r.JudgeCopied(date.Date, group)
		if h.Count(r, state, group.Days); state.Erased && state.Held {
			h.Note(group.Person, Remains{Held: group.Days})
		} else if state.Erased {
			h.Note(group.Person, Remains{Left: group.Days})
		}
	}
}

// BackupState says whether a backup is being kept up.
type BackupState uint8

// The states. crumbs can change nothing in a backup that is unreadable, unreachable or ahead.
const (
	BackupOK BackupState = iota
	BackupEmpty
	BackupBehind
	BackupFrozen
	BackupDamaged
	BackupUnreadable
	BackupUnreachable
	BackupAhead
)

var backupStates = [...]struct{ code, text string }{
	BackupOK:          {"ok", "in order"},
	BackupEmpty:       {"empty", "holds nothing yet, as its first refresh did not finish"},
	BackupBehind:      {"behind", "lacks the latest change to the holds, erasures or policy"},
	BackupFrozen:      {"frozen", "takes no new days while a check of the database fails"},
	BackupDamaged:     {"damaged", "has a file that is missing or cut"},
	BackupUnreadable:  {"unreadable", "has no manifest that can be read"},
	BackupUnreachable: {"unreachable", "cannot be reached from this host"},
	BackupAhead:       {"ahead", "has ledger entries that this database lacks, so this one was rolled back or another took over"},
}

func (s BackupState) String() string { return backupStates[s].code }

// MarshalText writes the state's code.
func (s BackupState) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Describe completes a sentence about a backup.
func (s BackupState) Describe() string { return backupStates[s].text }

// BackupInfo is what reports and status say of a backup. It holds no path.
type BackupInfo struct {
	ID        string      `json:"id"`
	State     BackupState `json:"state"`
	Encrypted bool        `json:"encrypted"`
	InBucket  bool        `json:"inBucket,omitempty"`
	// RefreshedAt is when it last had every day, and zero if it never had.
	RefreshedAt time.Time `json:"refreshedAt,omitzero"`
	Days        int64     `json:"days"`
	Overdue     int64     `json:"daysOverdue"`
}
