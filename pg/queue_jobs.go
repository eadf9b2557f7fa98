package pg

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"crumbs/model/outcome"
)

const (
	// JobsAtOnce lets one job read while another waits for its last writes.
	JobsAtOnce = 2
	// QueuePoll is how often a process with nothing to do looks for work.
	QueuePoll = 100 * time.Millisecond
	heartbeat = time.Second
)

// Job is a batch of inputs.
type Job struct {
	Inputs []byte `json:"inputs"` // encrypted
	Bytes  int64  `json:"bytes"`
	// Tries counts the times that reading the inputs failed or was never heard of
	// again. River's own count would include jobs that only waited in a process that died.
	Tries int `json:"-"`
	// Reserved keeps the job for the process that runs the backfill.
	Reserved bool `json:"-"`
}

// Kind is River's name for the job.
func (Job) Kind() string { return "import" }

type jobMetadata struct {
	Tries int `json:"tries"`
}

func (id BackfillID) queues() (shared, reserved string) {
	return fmt.Sprintf("backfill-%d", id), fmt.Sprintf("backfill-%d-reserved", id)
}

// insert returns the jobs' bytes.
func (q *Queue) insert(ctx context.Context, tx pgx.Tx, backfill BackfillID, jobs []Job) (bytes int64, err error) {
	if len(jobs) == 0 {
		return 0, nil
	}
	shared, reserved := backfill.queues()
	rows := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		options := &river.InsertOpts{Queue: shared}
		if job.Reserved {
			options.Queue = reserved
		}
		if options.Metadata, err = json.Marshal(jobMetadata{job.Tries}); err != nil {
			return 0, err
		}
		rows[i], bytes = river.InsertManyParams{Args: job, InsertOpts: options}, bytes+job.Bytes
	}
	_, err = q.inserter.InsertManyTx(ctx, tx, rows)
	return bytes, err
}

// Shift says which jobs to take, and what to do with each.
type Shift struct {
	Backfill BackfillID
	Reserved bool // take reserved jobs too
	// Handle must call Finish, or else the job goes back to the end of the queue.
	Handle func(context.Context, *Attempt)
	// Over is closed to take no more jobs, and finish those that are running.
	Over <-chan struct{}
}

// Work takes jobs until the shift is over or the context ends.
func (q *Queue) Work(ctx context.Context, shift Shift) error {
	shared, reserved := shift.Backfill.queues()
	config := &river.Config{
		ID: q.name, Schema: riverSchema, Logger: riverLogger,
		Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{shared: {MaxWorkers: JobsAtOnce}},
		JobTimeout: -1, FetchCooldown: river.FetchCooldownMin, FetchPollInterval: QueuePoll, PollOnly: true,
		LeaderElectionDisabled: true, // Rescue and Finish leave a leader nothing to do
	}
	if shift.Reserved {
		config.Queues[reserved] = river.QueueConfig{MaxWorkers: 1, FetchPollInterval: river.FetchPollIntervalDefault}
	}
	river.AddWorker(config.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[Job]) error {
		var metadata jobMetadata
		if err := json.Unmarshal(job.Metadata, &metadata); err != nil {
			return err
		}
		attempt := &Attempt{Job: job.Args, queue: q, backfill: shift.Backfill, id: job.ID}
		attempt.Tries, attempt.Reserved = metadata.Tries, job.Queue == reserved
		return attempt.run(ctx, shift.Handle)
	}))
	client, err := river.NewClient(riverpgxv5.New(q.DB.pool), config)
	if err == nil {
		err = client.Start(ctx)
	}
	if err != nil {
		return safe(err)
	}
	select {
	case <-shift.Over:
	case <-ctx.Done():
	}
	return client.Stop(context.WithoutCancel(ctx))
}

// Attempt is a job in the hands of this process. A change to its Tries is kept.
type Attempt struct {
	Job
	queue    *Queue
	backfill BackfillID
	id       int64
	read     atomic.Int64
}

// run ends the handler's context if the job is taken away.
func (a *Attempt) run(ctx context.Context, handle func(context.Context, *Attempt)) error {
	working, stop := context.WithCancel(ctx)
	defer stop()
	handled := make(chan struct{})
	defer close(handled)
	go func() {
		for beats := time.Tick(heartbeat); ; {
			select {
			case <-handled:
				return
			case <-beats:
				if a.note(`'alive', now(), 'read', $2::bigint`, a.read.Load()) != nil {
					stop()
				}
			}
		}
	}()
	handle(working, a)
	for key, value := range map[string]int{"tries": a.Tries, "read": 0} {
		if err := river.MetadataSet(ctx, key, value); err != nil {
			return err
		}
	}
	return river.JobSnooze(0) // a finished job is gone, and stays so
}

// note gives context.Canceled if the job is no longer this process's.
func (a *Attempt) note(pairs string, value int64) error {
	return a.queue.onLifeline(func(ctx context.Context, conn *pgx.Conn) error {
		tag, err := conn.Exec(ctx, `UPDATE crumbs.river_job SET metadata = metadata || jsonb_build_object(`+pairs+`) WHERE id = $1`, a.id, value)
		if err == nil && tag.RowsAffected() == 0 {
			return context.Canceled
		}
		return err
	})
}

// Begin counts a try in advance, in case the process dies of it.
func (a *Attempt) Begin() error { return a.note(`'tries', $2::bigint`, int64(a.Tries+1)) }

// Progress adds to the bytes that were read.
func (a *Attempt) Progress(bytes int64) { a.read.Add(bytes) }

// JobResult is what became of a job's inputs.
type JobResult struct {
	Tally   outcome.Tally
	Details []byte // encrypted
}

// Finish replaces the job by its result, and by jobs for the inputs that the
// result leaves out. It does nothing if the job was taken away, so no input
// counts twice.
func (a *Attempt) Finish(ctx context.Context, result JobResult, rest []Job) error {
	// The work is done, so an interruption should not lose it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), silence)
	defer cancel()
	return a.queue.DB.inTx(ctx, func(tx pgx.Tx) error {
		if tag, err := tx.Exec(ctx, `DELETE FROM crumbs.river_job WHERE id = $1`, a.id); err != nil || tag.RowsAffected() == 0 {
			return err
		}
		left, err := a.queue.insert(ctx, tx, a.backfill, rest)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `
			WITH backfill AS (UPDATE crumbs.backfills SET done_bytes = done_bytes + $2, active_at = now() WHERE id = $1)
			INSERT INTO crumbs.backfill_results (backfill, tally, details) VALUES ($1, $3, $4)`,
			a.backfill, a.Bytes-left, result.Tally, result.Details)
		return err
	})
}
