package inbox

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/retention"
	"crumbs/pipeline/ingest"
)

// hash is a retention.Person or retention.Token as it is written down.
type hash [16]byte

func (h hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

func (h *hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return errors.New("not a hash")
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// record is what it takes to judge an upload without reading it. It holds no
// name and no employee id.
type record struct {
	// Names are empty once the upload has gone.
	Names   []hash    `json:"names,omitempty"`
	Arrived time.Time `json:"arrived"`
	// Named are the people whom its path names.
	Named []hash `json:"named,omitempty"`
	// RetentionDays is the shortest policy that it has lived under.
	RetentionDays int `json:"retentionDays"`

	// The rest is set once it has been read.
	Read        time.Time    `json:"read,omitzero"`
	Stamp       uint64       `json:"stamp,omitzero"`
	Days        []personDays `json:"days,omitempty"`
	FirstDay    day.Date     `json:"firstDay,omitzero"`
	FirstExpiry int64        `json:"firstExpiry,omitzero"`
	AllKnown    bool         `json:"allKnown,omitzero"` // it holds no day but Days
	Erased      bool         `json:"erased,omitzero"`   // the import met an erased day
	// Content recognizes a failed upload that is put back, under whatever name.
	Content hash `json:"content,omitzero"`

	// CutAt is when a shorter policy took effect. The file is not late for the time before.
	CutAt int64 `json:"cutAt,omitzero"`
	// CheckedErasures is the erasuresDigest at the last sweep that found no erased file in the batch.
	CheckedErasures uint64 `json:"sparedBy,omitzero"`
	// MarkedBySweep is the number of the sweep that was about to destroy it.
	MarkedBySweep int64 `json:"doomedIn,omitzero"`
}

type personDays struct {
	Person hash       `json:"person"`
	Dates  []day.Date `json:"dates"`
}

func newRecord(u *upload, rules *retention.Rules) *record {
	r := &record{Arrived: retention.Earlier(u.arrived, rules.Now).UTC(), RetentionDays: rules.Policy.RetentionDays}
	for _, employee := range namedIn(u.name()) {
		r.Named = append(r.Named, hash(rules.Key.Person(employee)))
	}
	return r
}

// addResult adds what an import found in one input of the upload.
func (r *record) addResult(result *ingest.Result, key *retention.Key) {
	dates := map[string][]day.Date{}
	for _, id := range result.Days {
		dates[id.Employee] = append(dates[id.Employee], id.Date)
		if r.FirstDay == 0 || id.Date < r.FirstDay {
			r.FirstDay = id.Date
		}
		// A rejected document has a date but no expiry.
		r.expireBy(id.Date.LatestExpiry(r.RetentionDays))
	}
	for employee, more := range dates {
		r.Days = append(r.Days, personDays{hash(key.Person(employee)), more})
	}
	if !result.FirstExpiry.IsZero() {
		r.expireBy(result.FirstExpiry.Unix())
	}
	r.Erased = r.Erased || result.Documents[outcome.Erased] > 0
}

func (r *record) expireBy(second int64) {
	if r.FirstExpiry == 0 || second < r.FirstExpiry {
		r.FirstExpiry = second
	}
}

// pullIn follows a policy that has become shorter, and reports whether it had.
func (r *record) pullIn(rules *retention.Rules) bool {
	policy := rules.Policy
	if policy.RetentionDays >= r.RetentionDays {
		return false
	}
	r.CutAt = retention.Earlier(r.expiry(), rules.ShortenedAt).Unix()
	if r.FirstExpiry != 0 {
		r.FirstExpiry = retention.PullIn(r.FirstDay, r.FirstExpiry, r.RetentionDays, policy.RetentionDays)
	}
	r.RetentionDays = policy.RetentionDays
	return true
}

// expiry is never before the upload was read: one that came with expired days
// was not kept late.
func (r *record) expiry() time.Time {
	expiry := r.Arrived.AddDate(0, 0, r.RetentionDays)
	if r.FirstExpiry != 0 {
		expiry = retention.Earlier(expiry, time.Unix(r.FirstExpiry, 0))
	}
	return retention.Later(retention.Later(expiry, r.Read), time.Unix(r.CutAt, 0))
}

// judge gives the state of an upload. It goes with its first day, unless any day is held.
func (r *record) judge(rules *retention.Rules) retention.State {
	due, erasedAt := r.expiry(), r.erasedAt(rules)
	state := retention.State{Expired: !due.After(rules.Now), Erased: !erasedAt.IsZero()}
	if state.Erased {
		due = retention.Earlier(due, erasedAt)
	}
	state.Due = due
	keep := func(person retention.Person, date day.Date) {
		one := rules.JudgePerson(person, date, due)
		state.Held, state.Due = state.Held || one.Held, retention.Later(state.Due, one.Due)
	}
	for _, days := range r.Days {
		for _, date := range days.Dates {
			keep(retention.Person(days.Person), date)
		}
	}
	// What could not be read may be of any date.
	for _, hold := range rules.Holds {
		if !r.AllKnown && (hold.Everyone || slices.Contains(r.Named, hash(hold.Person))) {
			keep(hold.Person, hold.From)
		}
	}
	if !state.MustDestroy() {
		state.Due = time.Time{}
	}
	return state
}

// erasedAt is since when an erasure is known to cover the upload, or zero.
func (r *record) erasedAt(rules *retention.Rules) (first time.Time) {
	if r.Erased {
		first = r.Read
	}
	check := func(person hash, date day.Date, known time.Time) {
		erasure, ok := rules.Erasures[retention.Person(person)]
		if at := retention.Later(erasure.At, known); ok && date <= erasure.Through && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	for _, days := range r.Days {
		for _, date := range days.Dates {
			check(days.Person, date, r.Read)
		}
	}
	for _, person := range r.Named {
		check(person, day.DateOf(r.Arrived, time.UTC), r.Arrived)
	}
	return first
}

// mergeDays lists each person and date once, however often the upload was read.
func mergeDays(all []personDays) []personDays {
	slices.SortFunc(all, func(a, b personDays) int { return bytes.Compare(a.Person[:], b.Person[:]) })
	once := all[:0]
	for _, days := range all {
		if n := len(once); n > 0 && once[n-1].Person == days.Person {
			once, days.Dates = once[:n-1], slices.Concat(once[n-1].Dates, days.Dates)
		}
		slices.Sort(days.Dates)
		once = append(once, personDays{days.Person, slices.Compact(days.Dates)})
	}
	return once
}
