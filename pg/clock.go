package pg

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/ledger"
)

// notAhead ends a condition on a time. It passes over what a wrong clock has
// dated in the future, which would otherwise count as the latest for a long time.
const notAhead = ` <= statement_timestamp() + interval '1 hour'`

// ReadClock gives the database's time and the ledger's. An entry shows that the
// clock was checked if its kind is among checked.
func (db *DB) ReadClock(ctx context.Context, checked []ledger.Kind) (ledger.Clock, error) {
	clock := ledger.Clock{Private: db.Private()}
	var latest, latestOfAll, lastJob pgtype.Timestamptz
	err := db.queryRowByIndex(ctx, `
		WITH corrections AS MATERIALIZED (SELECT seq, at FROM crumbs.ledger WHERE kind = $1),
		standing AS NOT MATERIALIZED (
			SELECT at, kind FROM crumbs.ledger entry
			WHERE isfinite(at) AND at <= ALL (SELECT at FROM corrections WHERE seq > entry.seq)),
		last_job AS (SELECT at FROM standing WHERE kind = ANY($2) ORDER BY at DESC LIMIT 1)
		SELECT clock_timestamp(), (SELECT at FROM standing WHERE kind <> ALL($5) ORDER BY at DESC LIMIT 1),
			(SELECT at FROM standing ORDER BY at DESC LIMIT 1), (SELECT at FROM last_job),
			(SELECT count(*) FROM last_job, generate_series(0, $4::int - 1) back WHERE EXISTS (
				SELECT FROM standing WHERE kind = $3
				AND at >= date_trunc('day', last_job.at, 'UTC') - back * interval '24 hours'
				AND at < date_trunc('day', last_job.at, 'UTC') - (back - 1) * interval '24 hours' OFFSET 0))`,
		ledger.TimesCorrected.String(), ledger.Codes(checked), ledger.Purge.String(), ledger.DailyWindow, ledger.Codes(ledger.AnyClockKinds)).
		Scan(&clock.Database, &latest, &latestOfAll, &lastJob, &clock.PurgeDates)
	clock.Latest, clock.LatestOfAll, clock.LastJob = latest.Time, latestOfAll.Time, lastJob.Time
	return clock, err
}

func (db *DB) checkTime(ctx context.Context, check func(time.Time) error) error {
	var now time.Time
	err := db.queryRow(ctx, `SELECT clock_timestamp()`).Scan(&now)
	if err != nil {
		return err
	}
	return check(now)
}

// recheckAfter is how far the database's clock may move before it is checked again.
const recheckAfter = time.Minute

// clockWatch catches a clock that jumps while a job runs.
type clockWatch struct {
	mutex     sync.Mutex
	check     func(context.Context) error
	checkedAt time.Time
}

// WatchClock has check called whenever the rules are read, or an event is
// recorded on its own, at a time that is not close to that of the last check.
func (db *DB) WatchClock(checkedAt time.Time, check func(context.Context) error) {
	db.clock = &clockWatch{check: check, checkedAt: checkedAt}
}

func (w *clockWatch) saw(ctx context.Context, now time.Time) error {
	if w == nil {
		return nil
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if now.Sub(w.checkedAt).Abs() < recheckAfter {
		return nil
	}
	err := w.check(ctx)
	if err == nil {
		w.checkedAt = now
	}
	return err
}

// BringBackTimes moves the times of holds, erasures, cuts, runs and backfills
// from the future to now. An erasure whose time was wrong then covers the days
// up to today.
func (t *Tx) BringBackTimes(ctx context.Context) error {
	var steps pgx.Batch
	for _, sql := range []string{
		// Two erasures of one person must not get the same time.
		`UPDATE crumbs.erasures SET erased_at = $1::timestamptz - number * interval '1 microsecond',
			last_day = least(last_day, ($1 AT TIME ZONE 'UTC')::date) WHERE erased_at > $1`,
		`UPDATE crumbs.erased_spellings SET last_day = to_char($1::timestamptz AT TIME ZONE 'UTC', 'YYYY-MM-DD')
			WHERE last_day > to_char($1 AT TIME ZONE 'UTC' + interval '2 days', 'YYYY-MM-DD')`,
		`UPDATE crumbs.log SET at = $1 WHERE at > $1`,
		`UPDATE crumbs.holds SET placed_at = $1 WHERE placed_at > $1`,
		`UPDATE crumbs.holds SET released_at = $1 WHERE released_at > $1`,
		`UPDATE crumbs.settings SET shortened_at = $1 WHERE shortened_at > $1`,
		`UPDATE crumbs.inboxes SET ran_at = 'epoch' WHERE ran_at > $1`,
		`UPDATE crumbs.backfills SET started_at = least(started_at, $1), active_at = $1 WHERE active_at > $1`,
	} {
		steps.Queue(sql, t.Rules.Now)
	}
	return t.tx.SendBatch(ctx, &steps).Close()
}
