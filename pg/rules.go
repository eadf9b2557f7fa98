package pg

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// Rules gives the policy, holds and erasures, and the database's time.
func (db *DB) Rules(ctx context.Context) (rules *retention.Rules, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		rules, err = db.rules(ctx, conn)
		return err
	})
	return rules, err
}

// rules must be a statement of its own after a lock is taken: one that also
// took the lock would not see a hold that was added while it waited.
func (db *DB) rules(ctx context.Context, q querier) (*retention.Rules, error) {
	rules, err := readRules(ctx, q, db.lastRules.Load())
	if err != nil {
		return nil, err
	}
	db.lastRules.Store(rules)
	return rules, db.clock.saw(ctx, rules.Now)
}

// readRules takes the history, holds and erasures from last, if they have not changed since.
func readRules(ctx context.Context, q querier, last *retention.Rules) (*retention.Rules, error) {
	var (
		rules        retention.Rules
		secret       []byte
		shortened    pgtype.Timestamptz
		week, groups []byte
	)
	err := q.QueryRow(ctx, `
		SELECT clock_timestamp(), generation, secret, retention_days, threshold_m, grace_seconds, log_days, organization, shortened_at,
		       hours, home_radius_m, groups, roster_entries, roster_has_devices, roster_seal
		FROM crumbs.settings`).
		Scan(&rules.Now, &rules.Generation, &secret,
			&rules.Policy.RetentionDays, &rules.Policy.ThresholdM, &rules.Policy.GraceSeconds, &rules.Policy.LogDays, &rules.Organization, &shortened,
			&week, &rules.Policy.HomeRadiusM, &groups, &rules.Roster.Entries, &rules.Roster.HasDevices, &rules.Roster.Seal)
	if err != nil {
		return nil, err
	}
	// What was edited beyond reading counts as unset, so that a check can run and report it.
	_ = rules.Policy.Hours.UnmarshalText(week)
	if json.Unmarshal(groups, &rules.Groups) != nil {
		rules.Groups = nil
	}
	copy(rules.Key[:], secret)
	rules.RememberPeople()
	rules.Now, rules.ShortenedAt = rules.Now.UTC(), shortened.Time
	if last != nil && last.Generation == rules.Generation {
		rules.History, rules.Holds, rules.Erasures, rules.Tightenings = last.History, last.Holds, last.Erasures, last.Tightenings
		return &rules, nil
	}
	if rules.History, err = readHistory(ctx, q); err != nil {
		return nil, err
	}
	if rules.Holds, err = readHolds(ctx, q); err != nil {
		return nil, err
	}
	if rules.Tightenings, err = readTightenings(ctx, q); err != nil {
		return nil, err
	}
	rules.Erasures, err = readErasures(ctx, q)
	return &rules, err
}

// RecordChange ends a transaction that changed the rules, with one event or more.
// It gives the last one's place in the ledger, and brings t.Rules up to date.
func (t *Tx) RecordChange(ctx context.Context, events ...ledger.Event) (head ledger.Head, err error) {
	t.db.changedRules.Store(true)
	after, err := readRules(ctx, t.tx, nil)
	if err != nil {
		return head, err
	}
	events[0].RulesDigest, t.Rules = t.Rules.Digest()^after.Digest(), after
	err = newGeneration(ctx, t.tx)
	for i := 0; err == nil && i < len(events); i++ {
		head, err = t.Record(ctx, events[i])
	}
	return head, err
}

// Record appends an event, and must come last in the transaction.
func (t *Tx) Record(ctx context.Context, event ledger.Event) (ledger.Head, error) {
	return appendEvent(ctx, t.tx, event)
}

// newGeneration has every process read the rules, and its inputs, again.
func newGeneration(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `UPDATE crumbs.settings SET generation = generation + 1`)
	return err
}

// ChangedRules reports whether this process has tried to change the rules, or to close an incident.
func (db *DB) ChangedRules() bool { return db.changedRules.Load() }
