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

func (ib *Inbox) newRecord(u *upload, rules *retention.Rules) *record {
	r := &record{Arrived: ib.onDatabaseClock(u.arrived, rules), HostArrived: u.arrived.UTC()}
	r.RetentionDays = rules.DaysAt(r.Arrived)
	ib.refresh(r, rules)
	return r
}

// refresh brings a record up to date with the clocks and the policy, and reports
// whether it needs saving.
func (ib *Inbox) refresh(r *record, rules *retention.Rules) (changed bool) {
	limit := rules.Now.Add(clockSlack)
	for _, t := range []*time.Time{&r.Arrived, &r.AgeFrom, &r.Read, &r.Identified} {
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

// expiry is never before the upload was imported: one that came with expired
// days was not kept late.
func (r *record) expiry() time.Time {
	expiry := r.start().AddDate(0, 0, r.RetentionDays)
	if r.FirstExpiry != 0 {
		expiry = retention.Earlier(expiry, time.Unix(r.FirstExpiry, 0))
	}
	return retention.Later(retention.Later(expiry, r.Read), time.Unix(r.CutAt, 0)).UTC()
}
