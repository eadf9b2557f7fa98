package pg

import (
	"context"
	"path"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// Rescue gives new jobs to the batches of dead workers, and counts the living
// workers. River's own rescuer knows only when a job began, so it cannot tell a
// long job from a dead one.
func (q *Queue) Rescue() (rescued, workers int, err error) {
	var living []string
	err = q.withControl(func(ctx context.Context, conn *pgx.Conn) error {
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			// Jobs are listed first, or one of a worker that has just joined would look dead.
			taken, err := jobClient().JobListTx(ctx, tx, river.NewJobListParams().First(maxJobsPerCall).
				States(rivertype.JobStateRunning, rivertype.JobStateDiscarded, rivertype.JobStateCancelled).
				Where(`id IN (SELECT job FROM crumbs.backfill_batches)`))
			if err != nil {
				return err
			}
			// The pool of a machine that froze or vanished would keep its locks for hours.
			err = tx.QueryRow(ctx, `
				WITH sessions AS MATERIALIZED (SELECT pid, usename, application_name AS name FROM pg_stat_activity
					WHERE datname = current_database() AND starts_with(application_name, $1))
				SELECT array(SELECT name FROM sessions WHERE name NOT LIKE '%/pool'), count(pg_terminate_backend(pid))
				FROM sessions WHERE usename = session_user AND split_part(name, '/', 1) NOT IN (SELECT name FROM sessions)`, workerPrefix).Scan(&living, nil)
			if err != nil {
				return err
			}
			for _, job := range taken.Jobs {
				last := len(job.AttemptedBy) - 1
				if job.State == rivertype.JobStateRunning && last >= 0 && slices.Contains(living, path.Dir(job.AttemptedBy[last])) {
					continue
				}
				// The new job gets only the attempts that the old one had left.
				replaced, err := insertJobs(ctx, tx, `job = $1`, job.ID, max(job.MaxAttempts-job.Attempt, 1))
				if rescued += replaced; err == nil && replaced > 0 {
					_, err = jobClient().JobCancelTx(ctx, tx, job.ID)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	})
	return rescued, len(living), err
}
