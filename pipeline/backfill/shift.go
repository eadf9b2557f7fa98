package backfill

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"crumbs/importers/source"
	"crumbs/model/outcome"
	"crumbs/model/redact"
	"crumbs/pg"
	"crumbs/pipeline/ingest"
)

// A batch that has failed suspectAfter times is split, and each of its inputs
// then gets the remaining tries with a process to itself.
const (
	suspectAfter = 2
	maxTries     = 5
)

// The pause after a failure grows with each in a row, so that a broken machine
// takes few batches.
const (
	failurePause    = 100 * time.Millisecond
	maxFailurePause = 10 * time.Second
)

var errGivenUp = &outcome.Fault{
	Reason: outcome.GivenUp, Cause: "importing it failed, or its worker died, on every attempt",
	Fix: "run `crumbs import` on it alone to see why",
}

// shift is a spell of one process's work on one backfill.
type shift struct {
	*process
	backfill pg.BackfillID
	options  ingest.Options
	// leads is set in the process that listed the files. It alone may find that one is missing.
	leads bool

	over chan struct{}
	end  func()
	news chan struct{} // the backfill may have ended

	running, finished, failures atomic.Int64
	unseen                      atomic.Pointer[string] // a file of a batch that the process saw nothing of
}

func newShift(p *process, id pg.BackfillID, options ingest.Options, leads bool) *shift {
	s := &shift{process: p, backfill: id, options: options, leads: leads, over: make(chan struct{}), news: make(chan struct{}, 1)}
	s.end = sync.OnceFunc(func() { close(s.over) })
	return s
}

func (s *shift) work(ctx context.Context) error {
	return s.queue.Work(ctx, pg.Shift{Backfill: s.backfill, Reserved: s.leads, Handle: s.handle, Over: s.over})
}

func (s *shift) nudge() {
	select {
	case s.news <- struct{}{}:
	default:
	}
}

func (s *shift) handle(ctx context.Context, attempt *pg.Attempt) {
	s.running.Add(1)
	defer s.nudge()
	defer s.running.Add(-1)
	err := s.attempt(ctx, attempt)
	if err == nil || ctx.Err() != nil || errors.Is(err, context.Canceled) {
		return
	}
	if !pg.IsServerTrouble(err) {
		attempt.Tries++
	}
	s.log.Warn("a batch failed; it goes back into the queue by itself", "backfill", s.backfill, "error", err)
	_ = sleep(ctx, min(time.Duration(s.failures.Add(1))*failurePause, maxFailurePause))
}

func (s *shift) attempt(ctx context.Context, attempt *pg.Attempt) error {
	var b batch
	if err := s.vault.open(attempt.Inputs, &b); err != nil {
		return err
	}
	var (
		summary ingest.Summary
		rest    []batch
		err     error
	)
	switch {
	case attempt.Tries >= suspectAfter && len(b.Inputs) > 1:
		for one := range slices.Chunk(b.Inputs, 1) {
			rest = append(rest, batch{Dir: b.Dir, Inputs: one, tries: suspectAfter})
		}
	case attempt.Tries >= maxTries:
		summary.Files[outcome.GivenUp]++
		summary.Problems = append(summary.Problems, ingest.NewProblem(b.Inputs[0].Path, errGivenUp))
	default:
		if unseen := s.takeUnseen(&b); len(b.Inputs) == 0 {
			s.unseen.Store(new(redact.Printable(absolute(b.Dir, unseen[0].Path))))
			s.end()
			return nil
		} else if len(unseen) > 0 {
			s.log.Warn("cannot see some files, and leaves them to the backfill command",
				"backfill", s.backfill, "files", len(unseen), "first", redact.Printable(absolute(b.Dir, unseen[0].Path)))
			rest = append(rest, batch{Dir: b.Dir, Inputs: unseen, reserved: true})
		}
		if summary, err = s.read(ctx, attempt, b); err != nil {
			return err
		}
	}
	return s.finish(ctx, attempt, summary, rest)
}

// takeUnseen takes out the inputs that are not here what they were where they were listed.
func (s *shift) takeUnseen(b *batch) (unseen []source.Input) {
	if s.leads {
		return nil
	}
	b.Inputs = slices.DeleteFunc(b.Inputs, func(input source.Input) bool {
		missing := !visible(b.locate(input))
		if missing {
			unseen = append(unseen, input)
		}
		return missing
	})
	return unseen
}

func (s *shift) read(ctx context.Context, attempt *pg.Attempt, b batch) (ingest.Summary, error) {
	turn := s.turn.RLocker()
	if attempt.Tries >= suspectAfter {
		turn = &s.turn
	}
	turn.Lock()
	defer turn.Unlock()
	if err := attempt.Begin(); err != nil {
		return ingest.Summary{}, err
	}
	options := s.options
	options.Progress = attempt.Progress
	summary, err := ingest.Run(ctx, s.queue.DB, b.located, options)
	b.nameAsTyped(summary.Problems)
	return summary, err
}

func (s *shift) finish(ctx context.Context, attempt *pg.Attempt, summary ingest.Summary, rest []batch) error {
	for i := range rest {
		rest[i].reserved = rest[i].reserved || attempt.Reserved
	}
	jobs, err := s.vault.jobsOf(rest)
	if err != nil {
		return err
	}
	result, err := s.vault.resultOf(summary)
	if err == nil {
		err = attempt.Finish(ctx, result, jobs)
	}
	if err == nil {
		s.finished.Add(1)
		s.failures.Store(0)
	}
	return err
}
