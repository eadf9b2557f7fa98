package verify

import (
	"cmp"
	"context"
	"slices"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// futureTimes sums up the entries that are dated after the database's clock. It leaves
// out the ledger.AnyClockKinds, which the next job corrects by itself.
type futureTimes struct {
	count, first int64
	latest       time.Time
}

func (f *futureTimes) note(entry *ledger.Entry, now time.Time) {
	if entry.At.Sub(now) > ledger.ClockTolerance && !slices.Contains(ledger.AnyClockKinds, entry.Kind) {
		f.count, f.first, f.latest = f.count+1, cmp.Or(f.first, entry.Seq), retention.Later(f.latest, entry.At)
	}
}

// findWrongTimes finds entries that are dated in the future. Either they or the
// clock are wrong, and only the operator who closes the incident can say which.
func (c *check) findWrongTimes(context.Context) error {
	now, latest := c.rules.Now, c.future.latest
	fault := ledger.Fault{Code: ledger.WrongTimes, Count: c.future.count, Entry: c.future.first}
	if fault.Count == 0 {
		return nil
	}
	const layout = "2006-01-02 15:04 UTC"
	c.Found = append(c.Found, fault)
	c.describe("the ledger has times up to %s, from entry %d on, but the database's clock shows %s", latest.Format(layout), fault.Entry, now.Format(layout))
	if (ledger.Clock{Database: now, Host: time.Now()}).Check() != nil {
		c.repair(nil, "leave those times as they are, since this host's clock disagrees with the database's; set the clocks right, then close again")
		return nil
	}
	c.repair(func(ctx context.Context) error { return CorrectTimes(ctx, c.db) },
		"take it that the time is now %s, and bring every later time back to it; if it is not, do not go on, and set the clock right", now.Format(layout))
	return nil
}

// CorrectTimes brings every time in the future back to now. Imports then read their
// files again, as after any change of the rules.
func CorrectTimes(ctx context.Context, db *pg.DB) error {
	return db.Exclusively(ctx, func(tx *pg.Tx) error {
		if err := tx.BringBackTimes(ctx); err != nil {
			return err
		}
		_, err := tx.RecordChange(ctx, ledger.Event{Kind: ledger.TimesCorrected})
		return err
	})
}
