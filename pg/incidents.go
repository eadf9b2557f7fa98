package pg

import (
	"context"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// OpenIncident gives the faults on record since the last close. It reads no other entry.
func (db *DB) OpenIncident(ctx context.Context) (ledger.Incident, error) {
	return readNow(ctx, db, (*View).OpenIncident)
}

// OpenIncident gives the faults on record since the last close. It reads no other entry.
func (v *View) OpenIncident(ctx context.Context) (ledger.Incident, error) {
	entries, err := v.entriesWhere(ctx, `kind = $1 AND seq > (SELECT coalesce(max(seq), 0) FROM crumbs.ledger WHERE kind = $2)`,
		ledger.FaultsFound.String(), ledger.IncidentClosed.String())
	_, open := ledger.Incidents(entries)
	return open, err
}

// ClosedSince reports whether an incident was closed after the entry.
func (v *View) ClosedSince(ctx context.Context, seq int64) (bool, error) {
	entries, err := v.entriesWhere(ctx, `kind = $1 AND seq > $2`, ledger.IncidentClosed.String(), seq)
	return len(entries) > 0, err
}

// RecordedHolds gives the holds that the ledger has in force.
func (db *DB) RecordedHolds(ctx context.Context) ([]ledger.RecordedHold, error) {
	return readNow(ctx, db, (*View).RecordedHolds)
}

// HoldsPlaced gives the entries of that kind.
func (v *View) HoldsPlaced(ctx context.Context) ([]ledger.Entry, error) {
	return v.entriesWhere(ctx, `kind = $1`, ledger.HoldPlaced.String())
}

// RecordedHolds gives the holds that the ledger has in force. It reads only the entries about holds.
func (v *View) RecordedHolds(ctx context.Context) ([]ledger.RecordedHold, error) {
	entries, err := v.entriesWhere(ctx, `kind = ANY($1)`,
		[]string{ledger.HoldPlaced.String(), ledger.HoldReleased.String(), ledger.IncidentClosed.String()})
	return ledger.HoldsInForce(entries), err
}

// entriesWhere does not check the chain, and gives what can be decoded of each entry.
func (v *View) entriesWhere(ctx context.Context, condition string, args ...any) (entries []ledger.Entry, err error) {
	err = forEachRecord(ctx, v.q, `WHERE `+condition+` ORDER BY seq`, args, func(record ledger.Record) error {
		entry, _ := record.Entry()
		entries = append(entries, entry)
		return nil
	})
	return entries, err
}

// RecordFaults appends faults to the ledger, even a broken one. It moves a head
// that is missing or behind to the last entry. One that is ahead stays, so that
// the gap stays too.
func (t *Tx) RecordFaults(ctx context.Context, faults []ledger.Fault) error {
	_, err := t.tx.Exec(ctx, `
		LOCK TABLE crumbs.ledger_head IN EXCLUSIVE MODE;
		INSERT INTO crumbs.ledger_head AS head (seq, hash)
		(SELECT seq, hash FROM crumbs.ledger ORDER BY seq DESC LIMIT 1)
		UNION ALL SELECT 0, decode(repeat('00', 32), 'hex') WHERE NOT EXISTS (SELECT FROM crumbs.ledger)
		ON CONFLICT (only_row) DO UPDATE SET seq = excluded.seq, hash = excluded.hash WHERE head.seq <= excluded.seq`)
	if err == nil {
		_, err = t.Record(ctx, ledger.Event{Kind: ledger.FaultsFound, Faults: faults})
	}
	return err
}

// RewriteAtNextPurge has the next purge rewrite the dates, which destroys the bytes of their dead rows.
func (t *Tx) RewriteAtNextPurge(ctx context.Context, dates []day.Date) error {
	var steps pgx.Batch
	for _, date := range dates {
		steps.Queue(`INSERT INTO crumbs.unfinished_writes (day, first_expiry) VALUES ($1, $2)`, date.UTC(), t.Rules.Now)
	}
	return t.tx.SendBatch(ctx, &steps).Close()
}

// ForgetInputs makes the next import read everything again.
func (t *Tx) ForgetInputs(ctx context.Context) error { return newGeneration(ctx, t.tx) }

// RestorePolicy undoes an edit of the policy. The ledger has this one already.
func (t *Tx) RestorePolicy(ctx context.Context, policy retention.Policy) error {
	_, err := t.tx.Exec(ctx, `UPDATE crumbs.settings SET retention_days = $1, threshold_m = $2, grace_seconds = $3, log_days = $4,
		hours = $5, home_radius_m = $6, generation = generation + 1`,
		policy.RetentionDays, policy.ThresholdM, policy.GraceSeconds, policy.LogDays, policy.Hours.String(), policy.HomeRadiusM)
	return err
}

// SaveIncidentRef keeps the operator's reference for the entry that closed an incident.
func (t *Tx) SaveIncidentRef(ctx context.Context, entry int64, ref string) error {
	t.db.changedRules.Store(true)
	_, err := t.tx.Exec(ctx, `INSERT INTO crumbs.incidents VALUES ($1, $2) ON CONFLICT (entry) DO UPDATE SET ref = $2`, entry, ref)
	return err
}

// IncidentRefs gives the references by entry.
func (db *DB) IncidentRefs(ctx context.Context) (map[int64]string, error) {
	var (
		refs  = map[int64]string{}
		entry int64
		ref   string
	)
	return refs, db.forEach(ctx, `SELECT entry, ref FROM crumbs.incidents`, nil, []any{&entry, &ref}, func() error {
		refs[entry] = ref
		return nil
	})
}
