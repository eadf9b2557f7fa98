// Package trim applies the rules of collection to days that are already stored.
package trim

import (
	"cmp"
	"context"
	"slices"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/stored"
)

// rowsAtOnce bounds the documents in memory.
const rowsAtOnce = 64

// Counts say what the rules take from stored days.
type Counts struct {
	Points int64 `json:"points"`
	// Days lose points, and Emptied are those of them that have none left, and go.
	Days    int64 `json:"days"`
	Emptied int64 `json:"daysEmptied"`
	// A hold keeps these until it is released.
	HeldPoints int64 `json:"pointsHeld"`
	HeldDays   int64 `json:"daysHeld"`

	seal int64
}

// Rows gives the change to the table, for the ledger.
func (c *Counts) Rows() ledger.Rows {
	return ledger.Rows{Trimmed: c.Days - c.Emptied, Emptied: c.Emptied, TrimmedPoints: c.Points, Seal: c.seal}
}

// TermsOf gives an employee's terms.
type TermsOf func(ctx context.Context, employee string) (day.Terms, error)

// Judge gives what the terms take from a row, and what they leave. It uses the row up.
func Judge(row *day.Row, terms *day.Terms) (day.Trimmed, *day.Part, error) {
	part, err := row.Part()
	if err != nil {
		return day.Trimmed{}, nil, err
	}
	trimmed, err := part.Trim(terms, part.Basis)
	return trimmed, part, err
}

// Pass trims days in one transaction, during which no import writes them.
type Pass struct {
	Counts
	Tx      *pg.Tx
	TermsOf TermsOf
	DryRun  bool
}

// Date trims some days of one date. It notes the held ones for the first purge after their release.
func (p *Pass) Date(ctx context.Context, date day.Date, ids []string) error {
	var judged, held []pg.TrimDue
	for some := range slices.Chunk(ids, rowsAtOnce) {
		rows, err := p.Tx.FetchFrom(ctx, pg.PartitionOf(date), some)
		if err != nil {
			return err
		}
		var changes changes
		for _, row := range rows {
			due := DueOf(p.Tx.Rules, row.ID)
			isHeld, err := p.row(ctx, row, &changes)
			if err != nil {
				return err
			}
			if judged = append(judged, due); isHeld {
				held = append(held, due)
			}
		}
		if p.DryRun {
			continue
		}
		if err := p.Tx.TrimRows(ctx, date, changes.replace, changes.remove); err != nil {
			return err
		}
	}
	if p.DryRun {
		return nil
	}
	return p.Tx.ChangeTrimsDue(ctx, judged, held)
}

type changes struct {
	replace []pg.SealedRow
	remove  []day.ID
}

func (p *Pass) row(ctx context.Context, row pg.StoredRow, changes *changes) (held bool, err error) {
	rules := p.Tx.Rules
	opened, edited := stored.Open(&rules.Key, row)
	if edited != nil {
		return false, nil //nolint:nilerr // trimming would give the edit a valid seal, and a check deals with it
	}
	terms, err := p.TermsOf(ctx, row.ID.Employee)
	if err != nil {
		return false, err
	}
	trimmed, left, err := Judge(opened, &terms)
	if err != nil || trimmed.IsZero() {
		return false, err
	}
	if rules.Judge(row.ID, row.ExpiresAt).Held {
		p.HeldDays, p.HeldPoints = p.HeldDays+1, p.HeldPoints+trimmed.Points.Total()
		return true, nil
	}
	p.Days, p.Points, p.seal = p.Days+1, p.Points+trimmed.Points.Total(), p.seal^row.Seal
	if left.Len() == 0 {
		p.Emptied, changes.remove = p.Emptied+1, append(changes.remove, row.ID)
		return false, nil
	}
	sealed := pg.SealedRow{Row: left.Row()}
	sealed.Seal = rules.Key.Seal(&sealed.Row)
	p.seal, changes.replace = p.seal^sealed.Seal, append(changes.replace, sealed)
	return false, nil
}

// DueOf names a day in the list of those that are yet to be trimmed.
func DueOf(rules *retention.Rules, id day.ID) pg.TrimDue {
	return pg.TrimDue{Date: id.Date, Person: rules.Key.Person(id.Employee)}
}

// Days trims some days of a date by the rules and holds in force, and records that.
func Days(ctx context.Context, db *pg.DB, date day.Date, days []pg.TrimDue) (Counts, error) {
	var pass Pass
	wanted := map[pg.TrimDue]bool{}
	for _, due := range days {
		wanted[due] = true
	}
	err := db.Exclusively(ctx, func(tx *pg.Tx) error {
		if err := tx.AwaitImportsOf(ctx, date, date); err != nil {
			return err
		}
		var ids []string
		err := tx.EachRow(ctx, pg.Filter{Dates: func(d day.Date) bool { return d == date }}, func(row pg.RowMeta) {
			if wanted[DueOf(tx.Rules, row.ID)] {
				ids = append(ids, row.RawID)
			}
		})
		if err = cmp.Or(err, tx.ChangeTrimsDue(ctx, days, nil)); err != nil {
			return err
		}
		pass = Pass{Tx: tx, TermsOf: tx.Roster().TermsOf}
		if err := pass.Date(ctx, date, ids); err != nil || pass.Days == 0 {
			return err
		}
		_, err = tx.Record(ctx, ledger.Event{Kind: ledger.Trimmed, Rows: pass.Rows()})
		return err
	})
	return pass.Counts, err
}
