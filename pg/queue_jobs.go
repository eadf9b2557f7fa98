package pg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"crumbs/model/outcome"
)

const (
	// JobsAtOnce lets one job read while another waits for its last writes.
	JobsAtOnce = 2
	// QueuePoll is how often a process with nothing to do looks for work.
	QueuePoll      = 100 * time.Millisecond
	retryDelay     = 200 * time.Millisecond
	maxJobsPerCall = 10_000 // River's limit
)

// ErrPostponed hands a batch back without using up one of its attempts.
var ErrPostponed = errors.New("the batch was left for later")

// QueuedBatch is some of a backfill's inputs.
type QueuedBatch struct {
	Inputs   []byte // encrypted
	Bytes    int64
	Attempts int  // its job's MaxAttempts
	Isolated bool // a process takes one such batch at a time
	Reserved bool // for the process that runs the backfill
}

// batchArgs is all that River stores of a batch, so its tables name nobody.
type batchArgs struct{ Batch int64 }

func (batchArgs) Kind() string { return "batch" }

func (id BackfillID) queues() (shared, isolated, reserved string) {
	shared = fmt.Sprintf("batches-%d", id)
	return shared, shared + "-isolated", shared + "-reserved"
}

// insertBatches stores and queues batches, and returns their bytes.
func insertBatches(ctx context.Context, tx pgx.Tx, id BackfillID, batches []QueuedBatch) (bytes int64, err error) {
	var steps pgx.Batch
	for _, b := range batches {
		bytes += b.Bytes
		steps.Queue(`INSERT INTO crumbs.backfill_batches (backfill, inputs, bytes, max_attempts, isolated, reserved) VALUES ($1, $2, $3, $4, $5, $6)`,
			id, b.Inputs, b.Bytes, b.Attempts, b.Isolated, b.Reserved)
	}
	if err = tx.SendBatch(ctx, &steps).Close(); err == nil {
		_, err = insertJobs(ctx, tx, `job IS NULL AND backfill = $1`, int64(id), 0)
	}
	return bytes, err
}

// insertJobs gives a new job to each unfinished batch that meets the condition.
// With attempts 0, the job gets as many as the batch was stored with.
func insertJobs(ctx context.Context, tx pgx.Tx, condition string, arg int64, attempts int) (int, error) {
	var (
		backfill BackfillID
		args     batchArgs
		b        QueuedBatch
		jobs     []river.InsertManyParams
	)
	err := forEach(ctx, tx, `SELECT id, backfill, max_attempts, isolated, reserved FROM crumbs.backfill_batches
		WHERE NOT done AND `+condition+` ORDER BY id FOR UPDATE SKIP LOCKED`,
		[]any{arg}, []any{&args.Batch, &backfill, &b.Attempts, &b.Isolated, &b.Reserved}, func() error {
			queue, isolated, reserved := backfill.queues()
			if b.Reserved {
				queue = reserved
			} else if b.Isolated {
				queue = isolated
			}
			options := &river.InsertOpts{Queue: queue, MaxAttempts: cmp.Or(attempts, b.Attempts), Priority: 2}
			if attempts > 0 {
				options.Priority = 1 // it has waited in line once
			}
			jobs = append(jobs, river.InsertManyParams{Args: args, InsertOpts: options})
			return nil
		})
	if err != nil || len(jobs) == 0 {
		return 0, err
	}
	inserted, err := jobClient().InsertManyTx(ctx, tx, jobs)
	if err != nil {
		return 0, err
	}
	var steps pgx.Batch
	for _, result := range inserted {
		steps.Queue(`UPDATE crumbs.backfill_batches SET job = $1, read_bytes = 0 WHERE id = ($2::json ->> 'Batch')::bigint`, result.Job.ID, result.Job.EncodedArgs)
	}
	return len(jobs), tx.SendBatch(ctx, &steps).Close()
}

type quickRetry struct{}

func (quickRetry) NextRetry(*rivertype.JobRow) time.Time { return time.Now().Add(retryDelay) }

// Work gives a backfill's batches to handle, which must call Finish or fail. When
// stop is closed it lets running batches end; when ctx ends it hands them back.
func (q *Queue) Work(ctx context.Context, id BackfillID, takeReserved bool, stop <-chan struct{}, handle func(context.Context, *Attempt) error) error {
	shared, isolated, reserved := id.queues()
	rare := river.QueueConfig{MaxWorkers: 1, FetchPollInterval: river.FetchPollIntervalDefault}
	config := &river.Config{
		ID: q.name + "/" + shared, Schema: riverSchema, Logger: riverLogger,
		Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{shared: {MaxWorkers: JobsAtOnce}, isolated: rare},
		JobTimeout: -1, RetryPolicy: quickRetry{}, ReindexerSchedule: river.NeverSchedule(),
		FetchCooldown: river.FetchCooldownMin, FetchPollInterval: QueuePoll, PollOnly: true,
	}
	if takeReserved {
		config.Queues[reserved] = rare
	}
	river.AddWorker(config.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[batchArgs]) error {
		attempt := &Attempt{Last: job.Attempt >= job.MaxAttempts, queue: q, backfill: id, job: job}
		switch err := attempt.run(ctx, handle); {
		case err == nil, ctx.Err() != nil:
			return cmp.Or(ctx.Err(), err) // River counts no attempt that its own stop cut short
		case errors.Is(err, pgx.ErrNoRows):
			return river.JobCancel(errors.New("the batch has another job, or its backfill has ended"))
		case errors.Is(err, ErrPostponed), IsServerTrouble(err):
			return river.JobSnooze(retryDelay)
		}
		return errors.New("see the worker's log") // River stores the error, and ours may name a file
	}))
	client, err := river.NewClient(riverpgxv5.New(q.DB.pool), config)
	background := context.WithoutCancel(ctx)
	if err == nil {
		err = client.Start(background)
	}
	if err != nil {
		return safe(err)
	}
	select {
	case <-stop:
		_ = client.Stop(ctx) // fails only when ctx ends
	case <-ctx.Done():
	}
	return client.StopAndCancel(background)
}

// Attempt is one try at a batch by this process.
type Attempt struct {
	QueuedBatch
	Last bool // River will not retry the job

	queue    *Queue
	backfill BackfillID
	job      *river.Job[batchArgs]
	read     atomic.Int64
}

// run loads the batch, and records its progress each second while handle works.
func (a *Attempt) run(ctx context.Context, handle func(context.Context, *Attempt) error) error {
	err := a.queue.withControl(func(ctx context.Context, conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `SELECT inputs, bytes, isolated, reserved FROM crumbs.backfill_batches WHERE job = $1`, a.job.ID).
			Scan(&a.Inputs, &a.Bytes, &a.Isolated, &a.Reserved)
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for time.Sleep(time.Second); ctx.Err() == nil; time.Sleep(time.Second) {
			_ = a.queue.withControl(func(ctx context.Context, conn *pgx.Conn) error { // progress is only for show
				_, err := conn.Exec(ctx, `UPDATE crumbs.backfill_batches SET read_bytes = $2 WHERE job = $1`, a.job.ID, a.read.Load())
				return err
			})
		}
	}()
	return handle(ctx, a)
}

// Progress adds to the bytes that were read.
func (a *Attempt) Progress(bytes int64) { a.read.Add(bytes) }

// BatchResult is what became of a batch's inputs.
type BatchResult struct {
	Tally   outcome.Tally
	Details []byte // encrypted
}

// Finish completes the job, stores its result, and queues the inputs that the
// result leaves out. It fails if the batch was given to another job, so no input
// counts twice.
func (a *Attempt) Finish(ctx context.Context, result BatchResult, rest []QueuedBatch) error {
	// The work is done, so an interruption should not lose it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), workerTimeout)
	defer cancel()
	return a.queue.DB.inTx(ctx, func(tx pgx.Tx) error {
		// The backfill's row comes first, as it does for whoever ends the backfill.
		err := tx.QueryRow(ctx, `
			WITH backfill AS (UPDATE crumbs.backfills SET active_at = now() WHERE id = $1 RETURNING id)
			UPDATE crumbs.backfill_batches SET done = true, job = NULL WHERE job = $2 AND backfill = (SELECT id FROM backfill) RETURNING 1`,
			a.backfill, a.job.ID).Scan(nil)
		if errors.Is(err, pgx.ErrNoRows) {
			return ErrPostponed // and its next attempt cancels the job
		} else if err != nil {
			return err
		}
		left, err := insertBatches(ctx, tx, a.backfill, rest)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `
			WITH backfill AS (UPDATE crumbs.backfills SET done_bytes = done_bytes + $2 WHERE id = $1)
			INSERT INTO crumbs.backfill_results (backfill, tally, details) VALUES ($1, $3, $4)`,
			a.backfill, a.Bytes-left, result.Tally, result.Details)
		if err == nil {
			_, err = river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, a.job)
		}
		return err
	})
}
