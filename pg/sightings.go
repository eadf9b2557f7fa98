package pg

import (
	"context"

	"crumbs/model/ledger"
)

// Sighting gives how far the ledger has come.
func (db *DB) Sighting(ctx context.Context) (seen ledger.Sighting, err error) {
	var head, rules []byte
	err = db.queryRow(ctx, `
		SELECT clock_timestamp(), head.seq, head.hash, coalesce(rules.seq, 0), rules.hash
		FROM (SELECT seq, hash FROM crumbs.ledger ORDER BY seq DESC LIMIT 1) head
		LEFT JOIN crumbs.ledger rules ON rules.seq = (
			SELECT max((SELECT max(seq) FROM crumbs.ledger WHERE kind = wanted)) FROM unnest($1::text[]) wanted)`, ledger.Codes(ledger.RuleKinds)).
		Scan(&seen.At, &seen.Head.Seq, &head, &seen.Rules.Seq, &rules)
	copy(seen.Head.Hash[:], head)
	copy(seen.Rules.Hash[:], rules)
	return seen, err
}

// HasEntry reports whether the ledger has the entry. A standby may not have it
// yet, so there the answer is always yes.
func (db *DB) HasEntry(ctx context.Context, entry ledger.Head) (has bool, err error) {
	err = db.queryRow(ctx, `SELECT $1::bigint = 0 OR pg_is_in_recovery() OR EXISTS (SELECT FROM crumbs.ledger WHERE seq = $1 AND hash = $2)`,
		entry.Seq, entry.Hash[:]).Scan(&has)
	return has, err
}

// ClosedIncidents reads only the entries about faults.
func (db *DB) ClosedIncidents(ctx context.Context) (closed []ledger.Incident, err error) {
	err = db.withView(ctx, func(v *View) error {
		entries, err := v.entriesWhere(ctx, `kind IN ($1, $2)`, ledger.FaultsFound.String(), ledger.IncidentClosed.String())
		closed, _ = ledger.Incidents(entries)
		return err
	})
	return closed, err
}

// AddReportFolder notes where a nightly run keeps its reports.
func (db *DB) AddReportFolder(ctx context.Context, path string) error {
	return db.exec(ctx, `INSERT INTO crumbs.report_folders VALUES ($1) ON CONFLICT DO NOTHING`, path)
}

// OwnFolders lists the paths of the inboxes and of the report folders.
func (db *DB) OwnFolders(ctx context.Context) (inboxes, reports []string, err error) {
	err = db.queryRow(ctx, `SELECT array(SELECT path FROM crumbs.inboxes), array(SELECT path FROM crumbs.report_folders)`).Scan(&inboxes, &reports)
	return inboxes, reports, err
}
