package pg

import (
	"context"
	"encoding/json"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// SetPolicy stores the default policy.
func (t *Tx) SetPolicy(ctx context.Context, policy retention.Policy) error {
	_, err := t.tx.Exec(ctx, `
		UPDATE crumbs.settings SET retention_days = $1, threshold_m = $2, grace_seconds = $3, log_days = $4, hours = $5, home_radius_m = $6,
			shortened_at = CASE WHEN $1 < retention_days THEN clock_timestamp() ELSE shortened_at END`,
		policy.RetentionDays, policy.ThresholdM, policy.GraceSeconds, policy.LogDays, policy.Hours.String(), policy.HomeRadiusM)
	return err
}

// SetGroups stores the groups' policies.
func (t *Tx) SetGroups(ctx context.Context, groups []retention.Group) error {
	_, err := t.tx.Exec(ctx, `UPDATE crumbs.settings SET groups = $1`, append([]retention.Group{}, groups...))
	return err
}

// SetOrganization stores the name that reports carry.
func (t *Tx) SetOrganization(ctx context.Context, name string) error {
	_, err := t.tx.Exec(ctx, `UPDATE crumbs.settings SET organization = $1`, name)
	return err
}

// SetExpiries gives stored days the expiry, the basis and the seal that the rows have, and
// notes that retention was cut.
func (t *Tx) SetExpiries(ctx context.Context, byDate map[day.Date][]RowMeta) error {
	// What imports that were rolled back left on disk may now be due too.
	_, err := t.tx.Exec(ctx, `
		UPDATE crumbs.unfinished_writes SET first_expiry = least(first_expiry, now());
		UPDATE crumbs.settings SET shortened_at = clock_timestamp()`)
	for date, rows := range byDate {
		if err != nil {
			break
		}
		var (
			ids, bases     []string
			seconds, seals []int64
		)
		for _, row := range rows {
			ids, bases = append(ids, row.ID.String()), append(bases, string(row.Basis))
			seconds, seals = append(seconds, row.ExpiresAt.Unix()), append(seals, row.Seal)
		}
		_, err = t.tx.Exec(ctx, `
			UPDATE `+partition(date)+` AS stored
			SET expires_at = to_timestamp(given.second), expiry_basis = given.basis, seal = given.seal,
				doc = CASE WHEN expires_at = to_timestamp(given.second) THEN doc ELSE jsonb_set(doc, '{expiresAt}', to_jsonb(given.second)) END,
				cut_at = coalesce(cut_at, CASE WHEN to_timestamp(given.second) <= $5 THEN least(expires_at, $5) END)
			FROM unnest($1::text[], $2::bigint[], $3::text[], $4::bigint[]) AS given (id, second, basis, seal)
			WHERE stored.id = given.id`, ids, seconds, bases, seals, t.Rules.Now)
	}
	return err
}

// LastPoints gives the newest position of each of a date's days that has one and no basis for its expiry.
func (t *Tx) LastPoints(ctx context.Context, date day.Date) (map[day.ID]*day.Point, error) {
	var (
		text   string
		last   []byte
		points = map[day.ID]*day.Point{}
	)
	err := forEach(ctx, t.tx, `SELECT id, doc -> 'last' FROM `+partition(date)+` WHERE expiry_basis = ''`, nil, []any{&text, &last}, func() error {
		var numbers []float64
		if id, ok := day.ParseID(text); ok && json.Unmarshal(last, &numbers) == nil && len(numbers) >= 2 {
			points[id] = &day.Point{Lat: numbers[0], Lon: numbers[1]}
		}
		return nil
	})
	return points, err
}

// readHistory gives the policies that the ledger records. An entry that has lost
// its policy is left out; the check of the ledger reports it.
func readHistory(ctx context.Context, q querier) (terms []retention.PolicyPeriod, err error) {
	entries, err := (&View{q: q}).entriesWhere(ctx, `kind = ANY($1)`,
		[]string{ledger.Created.String(), ledger.PolicyChanged.String(), ledger.TimesCorrected.String()})
	ledger.CorrectTimes(entries)
	for _, entry := range entries {
		if entry.Policy != nil && entry.Policy.Check() == nil {
			terms = append(terms, retention.PolicyPeriod{Since: entry.At, Days: entry.Policy.RetentionDays, LogDays: entry.Policy.LogDays, Groups: entry.Groups})
		}
	}
	return terms, err
}
