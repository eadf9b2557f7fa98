package pg

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
	"crumbs/model/phones"
	"crumbs/model/retention"
)

// SavePhoneChecks keeps the latest check of each phone, in whatever order they come.
// Of two with the same last write, the one with fewer days is from after a purge.
func (db *DB) SavePhoneChecks(ctx context.Context, checks []phones.Check) error {
	// Imports that run at once must lock the rows in the same order.
	checks = slices.SortedFunc(slices.Values(checks), func(a, b phones.Check) int { return cmp.Compare(a.Phone, b.Phone) })
	for {
		if err := db.savePhoneChecks(ctx, checks); !errors.Is(err, errSwept) {
			return err
		}
	}
}

func (db *DB) savePhoneChecks(ctx context.Context, checks []phones.Check) error {
	// A save that fails leaves bytes which no query can see. So one row is updated
	// first, in a transaction of its own, for PhoneChecksWritten to notice.
	var file uint32
	err := db.queryRow(ctx, `
		WITH marked AS (UPDATE crumbs.phones SET days = days WHERE id = (SELECT min(id) FROM crumbs.phones))
		SELECT pg_relation_filenode('crumbs.phones') FROM set_config('synchronous_commit', 'off', true)`).Scan(&file)
	if err != nil {
		return err
	}
	return db.inTx(ctx, func(tx pgx.Tx) error {
		// An erasure either shows in the rules that are read after this lock, or waits for it.
		if _, err := tx.Exec(ctx, `LOCK TABLE crumbs.phones IN ROW EXCLUSIVE MODE`); err != nil {
			return err
		}
		var rewritten bool
		if err := tx.QueryRow(ctx, `SELECT pg_relation_filenode('crumbs.phones') <> $1`, file).Scan(&rewritten); err != nil {
			return err
		} else if rewritten {
			return errSwept
		}
		rules, err := db.rules(ctx, tx)
		if err != nil {
			return err
		}
		var inserts pgx.Batch
		inserts.Queue(`SET LOCAL plan_cache_mode = force_generic_plan`) // planning each insert would take longer than running it
		for _, c := range checks {
			if c.IsLive(rules) {
				inserts.Queue(`
					INSERT INTO crumbs.phones AS old VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
					ON CONFLICT (id) DO UPDATE SET (day, expires_at, last_write, days, no_expiry, kept_expired, expired_since) = ($3, $4, $5, $6, $7, $8, $9)
					WHERE ($5, -$6, -$7, $9) > (old.last_write, -old.days, -old.no_expiry, old.expired_since)`,
					c.Phone, [16]byte(c.Owner), c.Date.UTC(), c.ExpiresAt, c.LastWrite, c.Days, c.NoExpiry, c.KeptExpired, c.ExpiredSince)
			}
		}
		return tx.SendBatch(ctx, &inserts).Close()
	})
}

// PhoneChecksWritten reports whether the table may have bytes besides its rows: some
// row is not from the transaction that last rewrote it, or it has no row to tell by.
func (db *DB) PhoneChecksWritten(ctx context.Context) (written bool, err error) {
	err = db.briefly(ctx, longLockWait, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			SELECT coalesce(bool_or(NOT xmin = (SELECT xmin FROM pg_class WHERE oid = 'crumbs.phones'::regclass)), pg_relation_size('crumbs.phones') > 0)
			FROM crumbs.phones`).Scan(&written)
	})
	return written, err
}

// PhoneChecks gives every check that is stored, expired ones too.
func (db *DB) PhoneChecks(ctx context.Context) (checks []phones.Check, err error) {
	err = db.briefly(ctx, longLockWait, func(tx pgx.Tx) error {
		checks, err = readPhoneChecks(ctx, tx, `true`)
		return err
	})
	return checks, err
}

// EndingPhoneChecks gives those that expire by a time, are dated up to a date, or belong to one of the people.
func (db *DB) EndingPhoneChecks(ctx context.Context, expiredBy time.Time, through day.Date, people []retention.Person) (checks []phones.Check, err error) {
	err = db.briefly(ctx, longLockWait, func(tx pgx.Tx) error {
		checks, err = readPhoneChecks(ctx, tx, `expires_at <= $1 OR day <= $2 OR person = ANY($3)`, expiredBy, through.UTC(), uuidsOf(people))
		return err
	})
	return checks, err
}

func readPhoneChecks(ctx context.Context, q querier, condition string, args ...any) (checks []phones.Check, err error) {
	var (
		c    phones.Check
		date time.Time
	)
	into := []any{&c.Phone, (*[16]byte)(&c.Owner), &date, &c.ExpiresAt, &c.LastWrite, &c.Days, &c.NoExpiry, &c.KeptExpired, &c.ExpiredSince}
	err = forEach(ctx, q, `SELECT id, person, day, expires_at, last_write, days, no_expiry, kept_expired, expired_since FROM crumbs.phones WHERE `+condition, args, into, func() error {
		c.Date, c.LastWrite = day.DateOf(date, time.UTC), c.LastWrite.UTC()
		checks = append(checks, c)
		return nil
	})
	return checks, err
}

// RewritePhoneChecks destroys those that doomed picks, and the bytes of all that newer ones replaced.
func (db *DB) RewritePhoneChecks(ctx context.Context, wait time.Duration, doomed func(*retention.Rules, *phones.Check) bool) error {
	return db.Exclusively(ctx, func(t *Tx) error {
		if err := lockTable(ctx, t.tx, `crumbs.phones`, wait); err != nil {
			return err
		}
		checks, err := readPhoneChecks(ctx, t.tx, `true`)
		if err != nil {
			return err
		}
		var ids []int64
		for i := range checks {
			if doomed(t.Rules, &checks[i]) {
				ids = append(ids, checks[i].Phone)
			}
		}
		return rewriteWithout(ctx, t.tx, `crumbs.phones`, ids)
	})
}
