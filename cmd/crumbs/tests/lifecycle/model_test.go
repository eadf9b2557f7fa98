package lifecycle_test

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	oneDay = 24 * time.Hour
	// phoneDays is how long a phone's document says that it lives.
	phoneDays = 30
)

// date counts days from 1970.
type date int

func dateOf(t time.Time) date {
	y, m, d := t.Date()
	return date(time.Date(y, m, d, 0, 0, 0, 0, time.UTC).Unix() / 86400)
}

func (d date) start(zone *time.Location) time.Time {
	return time.Date(1970, 1, 1+int(d), 0, 0, 0, 0, zone)
}

func (d date) String() string { return d.start(time.UTC).Format(time.DateOnly) }

// day is one person's date.
type day struct {
	person string
	date   date
}

// String is the day's marker: a part of its id, which every input carries too.
func (d day) String() string { return d.date.String() + ":" + d.person }

// part is what an input says of a day.
type part struct {
	day
	gpx bool
	// damaged says that nothing but its id can be read.
	damaged bool
}

type hold struct {
	ref      string
	person   string // empty for everyone
	from, to date
	released time.Time
}

func (h *hold) covers(d day) bool {
	return (h.person == "" || h.person == d.person) && h.from <= d.date && d.date <= h.to
}

type erasure struct {
	person, receipt string
	at              time.Time
	through         date
	// ids are all that the person had then. Each has an erasure with the same receipt.
	ids []string
}

func (e *erasure) covers(d day) bool { return e.person == d.person && d.date <= e.through }

// model knows the table exactly. Of inbox files it knows the earliest and the
// latest time at which the rules let each go.
type model struct {
	now, created time.Time
	zone         *time.Location // where everybody works
	retention    int
	retentionSet time.Time
	grace        time.Duration
	holds        []*hold
	erasures     []*erasure
	collection

	rows          map[day]time.Time // each stored day's expiry
	partsOf       map[day][]part    // what each stored day was made of
	retracted     map[day]retracted
	destroyedDays bool         // since the database's files were last searched for them
	backedUp      map[day]bool // the stored days that the backup must have
	// purged is when the table was last purged, and swept when the inbox was.
	purged, swept time.Time

	files   []*file
	mounted bool

	backfill *backfill // one that is paused, or nil
	// killed is when an import first left temporary files since the last purge, or never.
	killed time.Time

	// Something was overdue on each date of late, and may have been on each of maybeLate.
	late, maybeLate map[date]bool
	// inDoubt says that the inbox was out of reach beside a hold or a rule of collection, so that
	// crumbs may not have known whether its files were overdue.
	inDoubt bool
	judged  time.Time // when those were last brought up to date
}

func newModel(now time.Time, zone *time.Location) model {
	return model{
		now: now, created: now, judged: now, zone: zone, retention: 30, grace: 25 * time.Hour, mounted: true, killed: never,
		rows: map[day]time.Time{}, partsOf: map[day][]part{}, retracted: map[day]retracted{}, backedUp: map[day]bool{},
		collection: collection{untrimmed: map[day]time.Time{}, removed: map[day]bool{}, trimmed: never},
		late:       map[date]bool{}, maybeLate: map[date]bool{},
	}
}

// tick puts events in order.
func (m *model) tick() { m.now = m.now.Add(time.Millisecond) }

func (m *model) today() date { return dateOf(m.now.In(m.zone)) }

func (m *model) reached(t time.Time) bool { return !t.After(m.now) }

func (m *model) expiry(p part, retention int) time.Time {
	if m.roster[p.person].brief {
		retention = briefDays
	}
	if !p.gpx {
		retention = min(retention, phoneDays)
	}
	return (p.date + date(retention)).start(m.zone)
}

func (m *model) holdsInForce() []*hold {
	return filter(m.holds, func(h *hold) bool { return h.released.IsZero() })
}

// never is later than any sequence gets.
var never = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

// freedAt is when the last of the matching holds ended: never while one is in force.
func (m *model) freedAt(matches func(*hold) bool) (freed time.Time) {
	for _, h := range filter(m.holds, matches) {
		freed = later(freed, cmp.Or(h.released, never))
	}
	return freed
}

func (m *model) dayFreedAt(d day) time.Time {
	return m.freedAt(func(h *hold) bool { return h.covers(d) })
}

func (m *model) held(d day) bool { return m.dayFreedAt(d).Equal(never) }

func (m *model) erasedAt(d day) time.Time {
	for _, e := range m.erasures {
		if e.covers(d) {
			return e.at
		}
	}
	return never
}

func (m *model) erased(d day) bool { return m.reached(m.erasedAt(d)) }

// due is from when a stored day is to be destroyed.
func (m *model) due(d day) time.Time {
	return later(earlier(m.rows[d], m.erasedAt(d)), m.dayFreedAt(d))
}

func (m *model) storedDays() []day {
	return slices.SortedFunc(maps.Keys(m.rows), func(a, b day) int { return cmp.Compare(a.String(), b.String()) })
}

func (m *model) liveDays() []day {
	return filter(m.storedDays(), func(d day) bool { return !m.reached(m.rows[d]) && !m.erased(d) })
}

// admits reports whether an import would write the part now.
func (m *model) admits(p part) bool {
	if _, stored := m.rows[p.day]; p.damaged || m.forbids(p.day) || m.erased(p.day) || stored && m.reached(m.due(p.day)) {
		return false
	}
	return m.held(p.day) || !m.reached(m.expiry(p, m.retention))
}

func (m *model) store(parts ...part) {
	for _, p := range filter(parts, m.admits) {
		m.rows[p.day] = earlier(cmp.Or(m.rows[p.day], never), m.expiry(p, m.retention))
		m.partsOf[p.day] = append(m.partsOf[p.day], p)
	}
}

// setRetention only ever brings an expiry forward. Nothing is late for the time before the change.
func (m *model) setRetention(days int) {
	if days < m.retention {
		m.trim()
	}
	m.retention, m.retentionSet = days, m.now
	for d, expires := range m.rows {
		m.rows[d] = earlier(expires, later((d.date+date(days)).start(m.zone), m.now))
	}
	for _, f := range m.files {
		m.boundExpiry(f)
	}
}

// erase covers the UTC date, and the local one where that has begun.
func (m *model) erase(person, receipt string) *erasure {
	ids := m.idsOf(person)
	for _, id := range ids {
		m.erasures = append(m.erasures, &erasure{person: id, receipt: receipt, at: m.now, through: max(dateOf(m.now), m.today()), ids: ids})
	}
	return m.lastErasure(person)
}

// drop takes a day out of the table, whose files may still have its bytes.
func (m *model) drop(d day) {
	delete(m.rows, d)
	delete(m.partsOf, d)
	delete(m.backedUp, d)
}

func (m *model) destroy(d day) {
	m.drop(d)
	m.destroyedDays = true
}

// destroyDue is what purge, erase and run have in common.
func (m *model) destroyDue() {
	m.purgeForbidden()
	for _, d := range filter(m.storedDays(), func(d day) bool { return m.reached(m.due(d)) }) {
		m.destroy(d)
	}
	maps.DeleteFunc(m.retracted, func(_ day, r retracted) bool { return m.reached(r.until) })
	m.purged, m.killed = m.now, never
	if m.backfill != nil && m.backfill.isDoomed(m) {
		m.backfill = nil
	}
	if m.mounted {
		m.swept = m.now
	}
}

// backfill is one of a single GPX file.
type backfill struct {
	part     part
	args     []string
	pausedAt time.Time
}

// erasedAt is since when the backfill has named an erased person.
func (b *backfill) erasedAt(m *model) time.Time {
	return later(b.pausedAt, m.erasedAt(day{person: b.part.person}))
}

func (b *backfill) isDoomed(m *model) bool {
	return m.reached(b.erasedAt(m)) || m.reached(b.pausedAt.Add(7*oneDay))
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

func earlier(a time.Time, more ...time.Time) time.Time {
	return slices.MinFunc(append(more, a), time.Time.Compare)
}

func later(a time.Time, more ...time.Time) time.Time {
	return slices.MaxFunc(append(more, a), time.Time.Compare)
}
