package inbox

import (
	"time"

	"crumbs/model/retention"
)

// A time that lies further ahead than this was written by a wrong clock.
const clockSlack = time.Hour

// onDatabaseClock converts a time of the file system by its age, since the two clocks may differ.
func (ib *Inbox) onDatabaseClock(t time.Time, rules *retention.Rules) time.Time {
	return rules.Now.Add(-max(0, ib.hostNow().Sub(t))).UTC()
}

// newRecord dates an upload twice where its arrival is in doubt. Arrived is the
// earliest that it can have come, so that it counts against the erasures since.
// Its retention period starts at the latest, so that it does not go too soon.
func (ib *Inbox) newRecord(u *upload, rules *retention.Rules, failedBefore map[uint64]time.Time) *record {
	r := &record{
		Arrived: ib.onDatabaseClock(u.changed, rules), HostArrived: u.arrived.UTC(),
		RetentionDays: rules.DaysAt(ib.onDatabaseClock(u.arrived, rules)),
	}
	if first, ok := failedBefore[u.stamp]; ok {
		r.Arrived = retention.Earlier(r.Arrived, first)
	}
	ib.refresh(r, rules)
	return r
}

// failedArrivals says, by their stamps, when failed uploads came. Moving one back
// into the inbox keeps its stamp, and must not make it look new to an erasure.
func (ib *Inbox) failedArrivals() map[uint64]time.Time {
	arrivals := map[uint64]time.Time{}
	sections, _ := ib.sections() // errors show when the sections are loaded
	for _, s := range sections {
		if !s.isFailed() {
			continue
		}
		for l := range ib.eachLine(&s) {
			if first, seen := arrivals[l.Stamp]; l.Stamp != 0 && (!seen || l.Arrived.Before(first)) {
				arrivals[l.Stamp] = l.Arrived
			}
		}
	}
	return arrivals
}

// refresh brings a record up to date with the clocks and the policy, and reports
// whether it needs saving.
func (ib *Inbox) refresh(r *record, rules *retention.Rules) (changed bool) {
	limit := rules.Now.Add(clockSlack)
	for _, t := range []*time.Time{&r.Arrived, &r.AgeFrom, &r.Read, &r.Identified, &r.Judged} {
		if t.After(limit) {
			*t, changed = rules.Now, true
		}
	}
	if r.CutAt > limit.Unix() {
		r.CutAt, changed = rules.Now.Unix(), true
	}
	// An upload that was never imported must be old by both clocks before it expires.
	if !r.HostArrived.IsZero() && r.HostArrived.Before(ib.hostNow().Add(clockSlack)) {
		r.AgeFrom = retention.Later(ib.onDatabaseClock(r.HostArrived, rules), retention.Earlier(r.HostArrived, rules.Now))
	}
	return r.followCuts(rules) || changed
}

// followCuts applies each shorter policy since the upload arrived, even one that
// was lengthened again before any sweep. It reports whether there was a new one.
func (r *record) followCuts(rules *retention.Rules) (changed bool) {
	// The policy in force counts even where a wrong clock has dated its cut before the arrival.
	for _, cut := range append(rules.CutsSince(r.start()), retention.Cut{At: rules.Now, To: rules.Policy.RetentionDays}) {
		if cut.To >= r.RetentionDays {
			continue
		}
		r.CutAt = retention.Earlier(r.expiry(), cut.At).Unix()
		if r.FirstExpiry != 0 {
			r.expireBy(r.firstExpiryUnder(cut.To))
		}
		r.RetentionDays, changed = cut.To, true
	}
	return changed
}

// firstExpiryUnder moves FirstExpiry by whole days, so that it stays a local midnight.
func (r *record) firstExpiryUnder(days int) int64 {
	const oneDay = 24 * 60 * 60
	if r.FirstExpiry >= r.FirstDay.EarliestExpiry(r.RetentionDays) {
		return r.FirstExpiry - int64(r.RetentionDays-days)*oneDay
	}
	// The phone chose an earlier expiry. Where that fits two zones, the sooner
	// counts, so that the file does not outlive its row.
	earliest := r.FirstDay.EarliestExpiry(days)
	return earliest + (r.FirstExpiry-earliest)%oneDay
}

// start is when the upload's retention period began.
func (r *record) start() time.Time { return retention.Later(r.Arrived, r.AgeFrom).UTC() }

// expiry is that of the upload's first day, or the end of its retention period. It is never before
// the import, so that an upload which came with expired days does not count as kept too long.
func (r *record) expiry() time.Time {
	expiry := r.start().AddDate(0, 0, r.RetentionDays)
	if r.FirstExpiry != 0 {
		expiry = retention.Earlier(expiry, time.Unix(r.FirstExpiry, 0))
	}
	return retention.Later(retention.Later(expiry, r.Read), time.Unix(r.CutAt, 0)).UTC()
}
