package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"crumbs/model/ledger"
	"crumbs/pg"
)

// The pause after a failure doubles with each further one, between these bounds.
const (
	firstReconnect, lastReconnect = time.Second, 30 * time.Second
	firstRetry, lastRetry         = time.Minute, time.Hour
)

// Job is work that runs whenever the ledger shows that it is due. So a missed run is made up
// once, and several processes can serve it with no leader.
type Job struct {
	Kind     ledger.Kind // of the entry that Work ends with
	Schedule Schedule
	// LastRun, if set, says when the job last ended well for its own inbox and sources.
	LastRun func(context.Context, *pg.DB) (time.Time, error)
	// WithDB opens the database for one attempt.
	WithDB func(context.Context, func(*pg.DB) error) error
	Work   func(context.Context, *pg.DB) error
	Log    *slog.Logger
}

// Serve runs the job until ctx ends.
func (j *Job) Serve(ctx context.Context) {
	reconnect, retry := firstReconnect, firstRetry
	for ctx.Err() == nil {
		wait, ran, err := j.runIfDue(ctx)
		switch {
		case ctx.Err() != nil:
		case err != nil && ran:
			wait, retry = min(retry, time.Until(j.Schedule.Next(time.Now()))), min(2*retry, lastRetry)
			j.Log.Error("job failed", "error", err, "retryIn", wait.Round(time.Second).String())
		case err != nil:
			wait, reconnect = reconnect, min(2*reconnect, lastReconnect)
			j.Log.Error("job cannot start", "error", err, "retryIn", wait.String())
		case ran:
			reconnect, retry = firstReconnect, firstRetry
		default:
			reconnect = firstReconnect
			j.Log.Info("job scheduled", "at", time.Now().Add(wait).Round(time.Second))
		}
		sleep(ctx, wait)
	}
}

// runIfDue runs the job if it is due, and otherwise says how long until it is.
func (j *Job) runIfDue(ctx context.Context) (wait time.Duration, ran bool, err error) {
	err = j.WithDB(ctx, func(db *pg.DB) error {
		onWait := func() { j.Log.Debug("waiting for another process") }
		return db.WithJobLock(ctx, j.Kind, onWait, func() (err error) {
			// A fault in one job must not end the process, whose other job destroys what is due.
			defer func() {
				// The value itself could hold anything that the job had read.
				if cause := recover(); cause != nil {
					err = fmt.Errorf("a fault in crumbs (%T)", cause)
				}
			}()
			if wait, err = j.untilDue(ctx, db); err != nil || wait > 0 {
				return err
			}
			ran = true
			j.Log.Info("job started")
			return j.Work(ctx, db)
		})
	})
	return wait, ran, err
}

func (j *Job) untilDue(ctx context.Context, db *pg.DB) (time.Duration, error) {
	last, err := db.LastEntry(ctx, j.Kind)
	if errors.Is(err, pg.ErrNoEntry) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	rules, err := db.Rules(ctx)
	if err != nil {
		return 0, err
	}
	// The ledger's last run may have read other places, so it says nothing of this job's.
	if j.LastRun != nil {
		since, err := j.LastRun(ctx, db)
		return j.Schedule.Next(since).Sub(rules.Now), err
	}
	wait := j.Schedule.Next(last.At).Sub(rules.Now)
	if last.Failed {
		wait = min(wait, last.At.Add(firstRetry).Sub(rules.Now))
	}
	return wait, nil
}

// sleep also ends by the wall clock, since timers stand still while a host is suspended.
func sleep(ctx context.Context, wait time.Duration) {
	end := time.Now().Add(wait)
	for ctx.Err() == nil && wait > 0 {
		select {
		case <-time.After(min(wait, time.Minute)):
		case <-ctx.Done():
		}
		wait = min(time.Until(end), time.Until(end.Round(0)))
	}
}
