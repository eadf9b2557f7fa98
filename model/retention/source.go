package retention

import (
	"cmp"
	"encoding/hex"
	"iter"
	"slices"
	"time"

	"crumbs/model/day"
)

// SourceDays says whose days an input or a whole source holds. Its keys are Persons in hex.
type SourceDays map[string]PersonDays

// PersonDays are the dates of one person's days.
type PersonDays struct {
	RetentionDays int `json:"retentionDays"`
	// Spans are first and last dates, in order and with gaps between them.
	Spans [][2]day.Date `json:"spans"`
}

// Note adds one day.
func (d *SourceDays) Note(person Person, date day.Date, retentionDays int) {
	d.add(hex.EncodeToString(person[:]), PersonDays{retentionDays, [][2]day.Date{{date, date}}})
}

// Add adds other to d. A day that is in both counts once.
func (d *SourceDays) Add(other SourceDays) {
	for person, days := range other {
		d.add(person, days)
	}
}

func (d *SourceDays) add(person string, more PersonDays) {
	if *d == nil {
		*d = SourceDays{}
	}
	spans := slices.Concat((*d)[person].Spans, more.Spans)
	slices.SortFunc(spans, func(a, b [2]day.Date) int { return cmp.Compare(a[0], b[0]) })
	joined := spans[:0]
	for _, span := range spans {
		if last := len(joined) - 1; last >= 0 && span[0] <= joined[last][1]+1 {
			joined[last][1] = max(joined[last][1], span[1])
		} else {
			joined = append(joined, span)
		}
	}
	(*d)[person] = PersonDays{more.RetentionDays, joined}
}

// Of counts a person's days.
func (d SourceDays) Of(person Person) (n int64) {
	for range d[hex.EncodeToString(person[:])].dates() {
		n++
	}
	return n
}

func (p PersonDays) dates() iter.Seq[day.Date] {
	return func(yield func(day.Date) bool) {
		for _, span := range p.Spans {
			for date := span[0]; date <= span[1]; date++ {
				if !yield(date) {
					return
				}
			}
		}
	}
}

// SourceContents is what a source held when it was last read to its end.
type SourceContents struct {
	Days SourceDays `json:"days,omitempty"`
	// Unread counts files that could not be read or attributed, and old versions
	// of objects. They may hold anyone.
	Unread int64 `json:"unread,omitempty"`
}

// Source is a place that crumbs reads and never changes, as it was last seen.
type Source struct {
	Name   string    // a path or a URL without a login
	ReadAt time.Time // zero if it was never read to its end
	Failed bool      // the last reading did not get there
	RanAt  time.Time // when its last run ended well, or the epoch
	SourceContents
}

// SourceStanding is what the rules make of one source, or of several.
type SourceStanding struct {
	Days int64 `json:"days"`
	// Expired and Erased count the days that should be gone. No hold covers them.
	Expired int64 `json:"expired"`
	Erased  int64 `json:"erased"`
	Unread  int64 `json:"unread"`
	// Unseen counts sources whose last reading failed, or is older than the grace period.
	Unseen int64 `json:"unseen"`
}

// JudgeSources counts a day as expired once it is so in every zone, since a
// gateway's list of ids does not tell the zone.
func (r *Rules) JudgeSources(sources ...Source) (s SourceStanding) {
	for _, source := range sources {
		if s.Unread += source.Unread; source.Failed || r.Now.After(source.ReadAt.Add(r.Policy.Grace())) {
			s.Unseen++
		}
		for key, days := range source.Days {
			var person Person
			decoded, _ := hex.DecodeString(key) // if it was edited, no hold or erasure names it
			copy(person[:], decoded)
			for date := range days.dates() {
				state := r.JudgePerson(person, date, Earlier(r.LatestExpiry(date), time.Unix(date.LatestExpiry(days.RetentionDays), 0)))
				if s.Days++; state.MustDestroy() && state.Erased {
					s.Erased++
				} else if state.MustDestroy() {
					s.Expired++
				}
			}
		}
	}
	return s
}
