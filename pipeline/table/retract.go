package table

import (
	"context"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/stored"
)

// Fate is what a retraction does to a stored day.
type Fate string

// The fates.
const (
	Destroyed Fate = "destroyed"
	Reverted  Fate = "reverted" // to what the phone alone gave
	Held      Fate = "held"
	Edited    Fate = "edited" // by hand, so it is left for an incident to deal with
)

// RetractedDay is a stored day that a retraction concerns.
type RetractedDay struct {
	Date day.Date `json:"day"`
	Fate Fate     `json:"fate"`
	// These count the points that go or, but for a hold, would.
	PhonePoints int `json:"phonePoints"`
	GPXPoints   int `json:"gpxPoints"`
	// ExpiryInDoubt is set for a reverted day whose row does not say which input its expiry came from.
	ExpiryInDoubt bool `json:"expiryInDoubt,omitempty"`

	id    day.ID
	seal  int64
	after pg.SealedRow
	marks retention.Marks
}

// Retraction takes an employee's days back, or their GPX points.
type Retraction struct {
	Employee string
	GPXOnly  bool
}

// Preview says what Apply would do on a date.
func (r Retraction) Preview(ctx context.Context, rows pg.Lister, rules *retention.Rules, date day.Date) (days []RetractedDay, err error) {
	match, err := Find(ctx, rows, pg.Filter{Dates: func(other day.Date) bool { return other == date }}, r.Employee)
	if err != nil || len(match.Days) == 0 {
		return nil, err
	}
	var ids []string
	for _, row := range match.Days {
		ids = append(ids, row.RawID)
	}
	whole, err := rows.FetchFrom(ctx, pg.PartitionOf(date), ids)
	for _, row := range whole {
		if planned, concerned := r.plan(rules, row); concerned {
			days = append(days, planned)
		}
	}
	return days, err
}

// plan leaves a day that only awaits its purge to that purge.
func (r Retraction) plan(rules *retention.Rules, row pg.StoredRow) (planned RetractedDay, concerned bool) {
	planned = RetractedDay{Date: row.ID.Date, Fate: Edited, id: row.ID, seal: row.Seal}
	state := Judge(rules, row.RowMeta)
	opened, err := stored.Open(&rules.Key, row)
	var part *day.Part
	if err == nil {
		part, err = opened.Part()
	}
	if err != nil || state.MustDestroy() {
		return planned, !state.MustDestroy()
	}
	phone, gpx := part.Split()
	if gpx != nil {
		planned.GPXPoints = gpx.Len()
	}
	if r.GPXOnly && phone != nil {
		planned.Fate, planned.after.Row, planned.ExpiryInDoubt = Reverted, phone.Row(), row.Basis == ""
		if planned.after.Seal = rules.Key.Seal(&planned.after.Row); planned.after.Seal == row.Seal {
			return planned, false
		}
		if gpx != nil {
			planned.marks = rules.Key.MarksOf(gpx)
		}
	} else {
		planned.Fate, planned.PhonePoints, planned.marks = Destroyed, part.Len()-planned.GPXPoints, rules.Key.MarksOf(part)
	}
	if state.Held {
		planned.Fate = Held
	}
	return planned, true
}

// Apply changes one date, in one transaction with its ledger entry. It rewrites the
// partition even if it finds no day, since an import that was rolled back may have
// left one where no query sees it.
func (r Retraction) Apply(ctx context.Context, db *pg.DB, date day.Date, wait time.Duration) (days []RetractedDay, err error) {
	err = db.Exclusively(ctx, func(tx *pg.Tx) error {
		if exists, err := tx.LockDate(ctx, date, wait); err != nil || !exists {
			return err
		}
		if days, err = r.Preview(ctx, tx, tx.Rules, date); err != nil {
			return err
		}
		var (
			rows     ledger.Rows
			reverted []pg.SealedRow
			gone     = map[day.ID]bool{}
		)
		for _, planned := range days {
			switch planned.Fate {
			case Destroyed:
				rows.Retracted, gone[planned.id] = rows.Retracted+1, true
			case Reverted:
				rows.Reverted, reverted = rows.Reverted+1, append(reverted, planned.after)
			case Held, Edited:
				continue
			}
			rows.Seal ^= planned.seal ^ planned.after.Seal
			until := retention.Later(tx.Rules.LatestExpiry(date), time.Unix(date.LatestExpiry(tx.Rules.Policy.RetentionDays), 0))
			if err := tx.AddMarks(ctx, tx.Rules.Key.DayToken(planned.id), planned.marks, until); err != nil {
				return err
			}
		}
		if err := tx.UpdateDays(ctx, date, reverted); err != nil {
			return err
		}
		err = tx.RewriteTable(ctx, pg.PartitionOf(date), wait, func(row pg.RowMeta) (keep bool) { return !gone[row.ID] })
		if err == nil && rows != (ledger.Rows{}) {
			_, err = tx.Record(ctx, ledger.Event{Kind: ledger.Destruction, Rows: rows})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return days, nil
}
