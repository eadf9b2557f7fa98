// Package backfill spreads an import over several processes. Run cuts the inputs
// into batches and queues them, and it and any number of Work put each batch
// through the one import pipeline.
package backfill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"crumbs/pg"
	"crumbs/pipeline/ingest"
)

// Request is what to import, and whom to tell how it goes.
type Request struct {
	Paths    []string
	Options  ingest.Options
	Log      *slog.Logger
	Progress func(Progress)
}

// Progress is how far a backfill has come.
type Progress struct {
	pg.BackfillState
	Workers int
	Listing bool // the total is still growing
}

// Run starts a backfill or resumes it, works on it, and waits for its end. If
// the context ends first, the workers stop too.
func Run(ctx context.Context, db *pg.DB, request Request) (summary ingest.Summary, err error) {
	p, err := join(ctx, db, request.Log)
	if err != nil {
		return summary, err
	}
	defer p.queue.Leave()
	plan, err := newPlan(p.codec, request)
	if err != nil {
		return summary, err
	}
	if plan.id, err = p.open(ctx, plan); err != nil {
		return summary, err
	}
	if err := p.lead(ctx, plan, request); err != nil {
		if !pg.IsServerTrouble(err) {
			_ = p.queue.PauseBackfill(plan.id) // the first error says more
		}
		return summary, err
	}
	err = p.queue.DB.EndBackfill(ctx, plan.id, func(result pg.BatchResult) error {
		part, err := p.codec.decodeResult(result)
		summary.Add(&part)
		return err
	})
	summary.Sort()
	if err == nil {
		scrubAfterErasure(ctx, db, request.Log)
	}
	return summary, err
}

// open waits while another process runs the same backfill. That process may have
// died without the server having noticed yet.
func (p *process) open(ctx context.Context, plan *plan) (pg.BackfillID, error) {
	for first := true; ; first = false {
		id, resumed, err := p.queue.OpenBackfill(plan.token, plan.settings)
		if resumed {
			p.log.Info("resuming the backfill", "backfill", id)
		}
		if !errors.Is(err, pg.ErrBackfillRunning) {
			return id, err
		}
		if first {
			p.log.Info("the same backfill is running elsewhere; waiting for it to end")
		}
		if err := sleep(ctx, pg.QueuePoll); err != nil {
			return 0, err
		}
	}
}

// lead queues batches, works on them and shows progress, until none is left.
func (p *process) lead(ctx context.Context, plan *plan, request Request) error {
	if err := p.rescue(); err != nil {
		return err
	}
	all, ctx := errgroup.WithContext(ctx)
	r := newRunner(p, plan.id, request.Options, true)
	// River looks for jobs as it starts, and then not until its next poll.
	startWork := sync.OnceFunc(func() {
		all.Go(func() error {
			err := r.work(ctx)
			if outage := r.outage.Load(); outage != nil && ctx.Err() == nil {
				return fmt.Errorf("%w. The backfill is paused, and the same command resumes it", *outage)
			}
			return err
		})
	})
	var listed atomic.Bool
	workers := p.workers
	all.Go(func() error {
		err := plan.enqueue(ctx, p.queue, workers, startWork)
		listed.Store(err == nil)
		return err
	})
	all.Go(func() (err error) {
		defer r.stop()
		for err == nil {
			progress := Progress{Listing: !listed.Load(), Workers: p.workers}
			if progress.BackfillState, err = p.queue.BackfillState(plan.id); err != nil || !progress.Listing && progress.BatchesLeft == 0 {
				break
			}
			request.Progress(progress)
			err = cmp.Or(p.rescue(), sleep(ctx, pg.QueuePoll))
		}
		return err
	})
	return all.Wait()
}
