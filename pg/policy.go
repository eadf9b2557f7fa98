package pg

import (
	"context"
	"encoding/json"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// SetPolicy stores the policy, and the time if it keeps days for less long.
func (t *Tx) SetPolicy(ctx context.Context, policy retention.Policy) error {
	_, err := t.tx.Exec(ctx, `
		UPDATE crumbs.settings SET retention_days = $1, threshold_m = $2, grace_seconds = $3,
			shortened_at = CASE WHEN $1 < retention_days THEN clock_timestamp() ELSE shortened_at END`,
		policy.RetentionDays, policy.ThresholdM, policy.GraceSeconds)
	return err
}

// SetExpiries gives stored days the expiry and the seal that the rows have.
func (t *Tx) SetExpiries(ctx context.Context, byDate map[day.Date][]RowMeta) error {
	// What imports that were rolled back left on disk may now be due too.
	_, err := t.tx.Exec(ctx, `UPDATE crumbs.unfinished_writes SET first_expiry = least(first_expiry, now())`)
	for date, rows := range byDate {
		if err != nil {
			break
		}
		var (
			ids            []string
			seconds, seals []int64
		)
		for _, row := range rows {
			ids, seconds, seals = append(ids, row.ID.String()), append(seconds, row.ExpiresAt.Unix()), append(seals, row.Seal)
		}
		_, err = t.tx.Exec(ctx, `
			UPDATE `+partition(date)+` AS stored
			SET expires_at = to_timestamp(given.second), doc = jsonb_set(doc, '{expiresAt}', to_jsonb(given.second)), seal = given.seal,
				cut_short = to_timestamp(given.second) <= clock_timestamp()
			FROM unnest($1::text[], $2::bigint[], $3::bigint[]) AS given (id, second, seal)
			WHERE stored.id = given.id`, ids, seconds, seals)
	}
	return err
}

// readHistory gives the policies that the ledger records. An entry that has lost
// its policy is left out; the check of the ledger reports it.
func readHistory(ctx context.Context, q querier) (terms []retention.Term, err error) {
	kinds := []string{ledger.Created.String(), ledger.PolicyChanged.String()}
	err = forEachRecord(ctx, q, `WHERE kind = ANY($1) ORDER BY seq`, []any{kinds}, func(record ledger.Record) error {
		var body struct{ Policy retention.Policy }
		if json.Unmarshal(record.Body, &body) == nil && body.Policy.Check() == nil {
			terms = append(terms, retention.Term{Since: record.At.UTC(), Days: body.Policy.RetentionDays})
		}
		return nil
	})
	return terms, err
}
