package table

import (
	"context"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/stored"
)

// A purge goes by expires_at and reads no document, except where that column is
// doubtful. Then the row's seal says when it really expires.

// isDoubtful reports whether expires_at may have been edited: it is later than the policy or
// the row's basis allows, or it has passed although neither explains that.
func (e *expiries) isDoubtful(rules *retention.Rules, row pg.RowMeta) bool {
	date, latest := row.ID.Date, rules.LatestExpiry(row.ID.Date)
	expiry := day.Expiry{At: row.ExpiresAt.Unix(), Basis: row.Basis}
	if row.ExpiresAt.After(latest) || expiry.OutlivesBasis(date) {
		return true
	}
	switch {
	case row.ExpiresAt.After(rules.Now) || !latest.After(rules.Now):
		return false
	case e.destroying:
		return !expiry.FollowsFromBasis(date)
	}
	return expiry.At < date.EarliestExpiry(rules.Policy.RetentionDays) && !expiry.IsExplained(date)
}

// datesToListWhole chooses the dates on which a purge looks at live rows too. The index cannot
// find an expiry that was extended by hand but still fits the policy. So it takes the one or
// two dates that are expiring now, and every date while edited rows are on record.
func datesToListWhole(ctx context.Context, db *pg.DB, rules *retention.Rules) (func(day.Date) bool, error) {
	open, err := db.OpenIncident(ctx)
	edited := open.Has(ledger.RowsEdited)
	return func(date day.Date) bool {
		return edited || date.EarliestExpiry(rules.Policy.RetentionDays) <= rules.Now.Unix()
	}, err
}

// expiries has the real expiry of doubtful rows, by id.
type expiries struct {
	of map[string]time.Time
	// edited says that one of them is not the stored one, or that no seal confirms it.
	edited bool
	// destroying is set for a purge, which doubts any early expiry that the row's basis does not
	// give. A count also accepts any zone's midnight: it may be a few hours early, but reads fewer
	// documents.
	destroying bool
}

// judge goes by a doubtful row's real expiry. If that was not looked up, the row counts as
// live.
func (e *expiries) judge(rules *retention.Rules, row pg.RowMeta) retention.State {
	if e.isDoubtful(rules, row) {
		var known bool
		if row.ExpiresAt, known = e.of[row.RawID]; !known {
			row.ExpiresAt = rules.Now.Add(time.Second)
		}
	}
	return Judge(rules, row)
}

// lookInto reads the documents of doubtful rows of a table.
func (e *expiries) lookInto(ctx context.Context, rows pg.Lister, rules *retention.Rules, table pg.DayTable, doubtful []pg.RowMeta) error {
	const pageRows = 64
	for page := range slices.Chunk(doubtful, pageRows) {
		var ids []string
		for _, row := range page {
			ids = append(ids, row.RawID)
		}
		whole, err := rows.FetchFrom(ctx, table, ids)
		if err != nil {
			return err
		}
		for _, row := range whole {
			expiry, sealed := stored.SealedExpiry(rules, row)
			if !sealed {
				expiry = fallbackExpiry(rules, row.RowMeta)
			}
			e.of[row.RawID], e.edited = expiry, e.edited || !sealed || !expiry.Equal(row.ExpiresAt)
		}
	}
	return nil
}

// fallbackExpiry is for a row of which more than the expiry was edited.
func fallbackExpiry(rules *retention.Rules, row pg.RowMeta) time.Time {
	if _, dated := day.ParseID(row.RawID); dated {
		return rules.LatestExpiry(row.ID.Date)
	}
	// The id has no date, so only the column is left to go by. If no real day could expire that
	// late, the row expires now.
	if row.ExpiresAt.After(rules.LatestExpiry(day.DateOf(rules.Now, time.UTC) + 1)) {
		return rules.Now
	}
	return row.ExpiresAt
}
