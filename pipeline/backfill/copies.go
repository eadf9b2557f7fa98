package backfill

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"crumbs/model/retention"
	"crumbs/pg"
)

const (
	// abandonedAfter is how long a backfill on which nothing is done can be resumed.
	abandonedAfter = 7 * 24 * time.Hour
	// A survey outwaits a rewrite of the queue's tables. Destroy gives way sooner,
	// as the next purge can finish its work.
	surveyLockWait  = time.Minute
	destroyLockWait = time.Second
)

// judged is a backfill as the rules see it.
type judged struct {
	pg.StoredBackfill
	state  retention.State
	erased []retention.Person // those whom it may name
}

// Survey counts the backfills in the queue, and changes nothing. One that may
// name an erased person is left of that person until it has been removed.
func Survey(ctx context.Context, db *pg.DB, rules *retention.Rules) (retention.Holdings, error) {
	backfills, err := judgeAll(ctx, db, rules, surveyLockWait)
	return holdingsOf(rules, backfills), err
}

func holdingsOf(rules *retention.Rules, backfills []judged) (holdings retention.Holdings) {
	for _, b := range backfills {
		if b.state.Erased { // one that is merely abandoned breaks no policy
			holdings.Count(rules, b.state, 1)
		}
		for _, person := range b.erased {
			holdings.Note(person, retention.Remains{Left: 1})
		}
	}
	return holdings
}

// Due has an element for each paused backfill that Destroy would end: the erased people whom it may name.
type Due [][]retention.Person

// Preview finds what Destroy would end, and changes nothing.
func Preview(ctx context.Context, db *pg.DB, rules *retention.Rules) (due Due, err error) {
	backfills, err := judgeAll(ctx, db, rules, surveyLockWait)
	for _, b := range backfills {
		if b.state.MustDestroy() && !b.Ended && !b.Running {
			due = append(due, b.erased)
		}
	}
	return due, err
}

// Naming counts the backfills that may name any of the people.
func (d Due) Naming(people []retention.Person) (count int) {
	for _, named := range d {
		if slices.ContainsFunc(named, func(p retention.Person) bool { return slices.Contains(people, p) }) {
			count++
		}
	}
	return count
}

// Destroy ends the backfills that are abandoned or may name an erased person, and
// removes their bytes. It leaves one whose command is running, which removes
// itself when it ends. It counts those that could have been resumed, and gives
// pg.ErrBusy if a lock kept anything else.
func Destroy(ctx context.Context, db *pg.DB, rules *retention.Rules) (paused int, err error) {
	backfills, err := judgeAll(ctx, db, rules, destroyLockWait)
	if err != nil || len(backfills) == 0 {
		return 0, err
	}
	if err := db.RecordOverdue(ctx, retention.Queue, holdingsOf(rules, backfills).Standing); err != nil {
		return 0, err
	}
	var ended int
	for _, b := range backfills {
		if !b.state.MustDestroy() {
			continue
		}
		if err := db.EndIdleBackfill(ctx, b.StoredBackfill, destroyLockWait); err == nil {
			ended++
			if !b.Ended {
				paused++
			}
		} else if !errors.Is(err, pg.ErrBackfillRunning) {
			return paused, err
		}
	}
	// After an erasure the tables are rewritten even if no backfill has ended: a
	// transaction that was rolled back may have left paths that no query shows.
	if ended == 0 && len(rules.Erasures) == 0 {
		return 0, nil
	}
	for deadline := time.Now().Add(destroyLockWait); ; {
		switch err := db.RemoveEndedBackfills(ctx); {
		case err == nil:
			return paused, db.ScrubWAL(ctx)
		case !errors.Is(err, pg.ErrBusy):
			return paused, err
		case ended == 0 && !rules.ErasureUnsettled():
			return 0, nil
		case time.Now().After(deadline):
			return paused, err
		}
	}
}

// endAbandoned is Destroy without the erasures, so that resuming never costs a
// backfill its progress. It records those that are overdue for an erasure, since
// one that is resumed or abandoned leaves no other trace.
func endAbandoned(ctx context.Context, db *pg.DB, rules retention.Rules) error {
	holdings, err := Survey(ctx, db, &rules)
	if err = cmp.Or(err, db.RecordOverdue(ctx, retention.Queue, holdings.Standing)); err != nil {
		return err
	}
	rules.Erasures = nil
	if _, err := Destroy(ctx, db, &rules); !errors.Is(err, pg.ErrBusy) {
		return err
	}
	return nil
}

// scrubAfterErasure clears the private server's WAL once a backfill has removed
// itself, since that may complete an erasure. An error must not cost the summary.
func scrubAfterErasure(ctx context.Context, db *pg.DB, log *slog.Logger) {
	rules, err := db.Rules(ctx)
	if err == nil && len(rules.Erasures) > 0 {
		err = db.ScrubWAL(ctx)
	}
	if err != nil {
		log.Warn("the write-ahead log may still hold the backfill's paths; run `crumbs purge`", "error", err)
	}
}

func judgeAll(ctx context.Context, db *pg.DB, rules *retention.Rules, lockWait time.Duration) ([]judged, error) {
	stored, err := db.StoredBackfills(ctx, lockWait)
	if err != nil || len(stored) == 0 {
		return nil, err
	}
	codec, err := newCodec(&rules.Key)
	if err != nil {
		return nil, err
	}
	all := make([]judged, len(stored))
	for i, b := range stored {
		named := newMentions(rules)
		if len(rules.Erasures) > 0 {
			if err := db.ReadBackfill(ctx, b.ID, lockWait, func(c pg.BackfillContent) { named.inContent(codec, c) }); err != nil {
				return nil, err
			}
		}
		all[i] = judge(rules, b, named)
	}
	return all, nil
}

// judge asks no hold, because the queue has no location data for one to keep.
func judge(rules *retention.Rules, b pg.StoredBackfill, named *mentions) judged {
	j := judged{StoredBackfill: b}
	due := b.ActiveAt
	if !b.Ended {
		due = due.Add(abandonedAfter)
	}
	j.state.Expired = b.Ended || !due.After(rules.Now)
	for person, erasure := range rules.Erasures {
		if named.found[person] || named.anyone && erasure.At.After(b.StartedAt) {
			j.erased, j.state.Erased = append(j.erased, person), true
			if since := retention.Later(erasure.At, b.StartedAt); since.Before(due) {
				due = since
			}
		}
	}
	if j.state.MustDestroy() {
		j.state.Due = due
	}
	return j
}
