package backfill

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"crumbs/importers/remote"
	"crumbs/importers/source"
	"crumbs/model/outcome"
	"crumbs/model/redact"
	"crumbs/pg"
	"crumbs/pipeline/ingest"
)

const (
	// A batch is read at most sharedReads times, and then split into isolated
	// batches of one input. Such an input is given up after isolatedReads more.
	// A job has one further attempt, which does the splitting or the giving up.
	sharedReads   = 2
	isolatedReads = 3
	// The pause grows with each failure in a row, so that a broken machine takes few batches.
	failurePause    = 100 * time.Millisecond
	maxFailurePause = 10 * time.Second
)

var errGivenUp = &outcome.Fault{
	Reason: outcome.GivenUp, Cause: "importing it failed, or its worker died, on every attempt",
	Fix: "run `crumbs import` on it alone to see why",
}

// runner works on the batches of one backfill until it is stopped.
type runner struct {
	*process
	backfill pg.BackfillID
	options  ingest.Options
	leads    bool // this process listed the files, so it alone may reject one as missing
	stopped  chan struct{}
	stop     func()

	finished, failures atomic.Int64
	unseen             atomic.Pointer[string] // set if the runner stopped because it saw no file of a batch
	outage             atomic.Pointer[error]  // set if it stopped because it cannot use a bucket
}

func newRunner(p *process, id pg.BackfillID, options ingest.Options, leads bool) *runner {
	r := &runner{process: p, backfill: id, options: options, leads: leads, stopped: make(chan struct{})}
	r.options.Spellings = p.spellingsOf(id)
	r.stop = sync.OnceFunc(func() { close(r.stopped) })
	return r
}

func (r *runner) work(ctx context.Context) error {
	return r.queue.Work(ctx, r.backfill, r.leads, r.stopped, func(ctx context.Context, attempt *pg.Attempt) error {
		err := r.handle(ctx, attempt)
		if err == nil {
			r.finished.Add(1)
			r.failures.Store(0)
		} else if ctx.Err() == nil && !errors.Is(err, pg.ErrPostponed) {
			r.log.Warn("a batch failed; it goes back into the queue by itself", "backfill", r.backfill, "error", err)
			_ = sleep(ctx, min(time.Duration(r.failures.Add(1))*failurePause, maxFailurePause))
		}
		return err
	})
}

func (r *runner) handle(ctx context.Context, attempt *pg.Attempt) (err error) {
	var (
		b       batch
		summary ingest.Summary
		rest    []batch
	)
	if err := r.codec.decrypt(attempt.Inputs, &b); err != nil {
		return err
	}
	switch {
	case attempt.Last && attempt.Isolated:
		summary.Files[outcome.GivenUp]++
		summary.Problems = append(summary.Problems, ingest.NewProblem(b.Inputs[0].Path, errGivenUp))
	case attempt.Last:
		for one := range slices.Chunk(b.Inputs, 1) {
			rest = append(rest, batch{Dir: b.Dir, Inputs: one, isolated: true, reserved: attempt.Reserved})
		}
	default:
		unseen, err := r.takeUnseen(ctx, &b)
		if err != nil {
			return r.postpone(err)
		}
		if len(unseen) > 0 {
			first := redact.Printable(absolute(b.Dir, unseen[0].Path))
			if len(b.Inputs) == 0 {
				r.unseen.Store(&first)
				r.stop()
				return pg.ErrPostponed
			}
			r.log.Warn("cannot see some files, and leaves them to the backfill command", "backfill", r.backfill, "files", len(unseen), "first", first)
			rest = append(rest, batch{Dir: b.Dir, Inputs: unseen, reserved: true})
		}
		if summary, err = r.read(ctx, attempt, b); errors.As(err, new(*remote.Error)) {
			return r.postpone(err)
		} else if err != nil {
			return err
		}
	}
	result, err := r.codec.encodeResult(summary)
	if err != nil {
		return err
	}
	queued, err := r.codec.encodeBatches(rest)
	if err != nil {
		return err
	}
	return attempt.Finish(ctx, result, queued)
}

// postpone stops the runner and hands its batch back. An outage says nothing of
// the batch's files, so it must not count towards giving them up.
func (r *runner) postpone(outage error) error {
	r.outage.CompareAndSwap(nil, &outage)
	r.stop()
	return pg.ErrPostponed
}

// takeUnseen removes and returns the inputs that this machine does not see as they were listed.
func (r *runner) takeUnseen(ctx context.Context, b *batch) (unseen []source.Input, err error) {
	if r.leads {
		return nil, nil
	}
	marks, err := b.unseen(ctx)
	if err != nil {
		return nil, err
	}
	var seen []source.Input
	for i, input := range b.Inputs {
		if marks[i] {
			unseen = append(unseen, input)
		} else {
			seen = append(seen, input)
		}
	}
	b.Inputs = seen
	return unseen, nil
}

func (r *runner) read(ctx context.Context, attempt *pg.Attempt, b batch) (ingest.Summary, error) {
	lock := r.isolation.RLocker()
	if attempt.Isolated {
		lock = &r.isolation
	}
	lock.Lock()
	defer lock.Unlock()
	inputs, err := b.located()
	if err != nil {
		return ingest.Summary{}, err
	}
	options := r.options
	options.Progress = attempt.Progress
	summary, err := ingest.Run(ctx, r.queue.DB, slices.Values(inputs), options)
	b.nameAsTyped(summary.Problems)
	return summary, err
}
