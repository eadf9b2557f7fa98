package ingest

import (
	"context"
	"iter"
	"sync"
	"time"

	"crumbs/importers/source"
	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/retention"
)

// job follows one input until the last of its parts is written.
type job struct {
	token      retention.Token
	cacheable  bool // the token can be trusted to change when the input does
	keepsDays  bool
	mutex      sync.Mutex
	result     Result
	validUntil time.Time // when reading the input again would first give another result
	unfinished int       // its shares, its GPX files that wait, and its parts in the queue
}

func (j *job) update(change func(*Result)) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	change(&j.result)
}

// noteDay is for every day that the input names, whatever becomes of it.
func (j *job) noteDay(id day.ID) {
	if j.keepsDays {
		j.update(func(r *Result) { r.Days = append(r.Days, id) })
	}
}

// noteExpiry is told when a day of the input expires, and whether it is stored.
func (j *job) noteExpiry(expiry time.Time, stored bool) {
	j.update(func(r *Result) {
		if r.FirstExpiry.IsZero() || expiry.Before(r.FirstExpiry) {
			r.FirstExpiry = expiry
		}
		if stored && expiry.Before(j.validUntil) {
			j.validUntil = expiry
		}
	})
}

// refuse counts a day that the rules do not let in.
func (j *job) refuse(why outcome.Reason, id day.ID, points int, expiresAt int64) {
	j.noteExpiry(time.Unix(expiresAt, 0), false)
	j.update(func(r *Result) {
		r.Documents[why]++
		r.Points[why] += int64(points)
		if why == outcome.Expired {
			r.noteExpired(id.Date)
		} else if why == outcome.Erased && j.keepsDays {
			r.ErasedDays = append(r.ErasedDays, id)
		}
	})
}

func (j *job) rejectDocument(problem Problem) {
	j.update(func(r *Result) {
		r.Documents[problem.Reason]++
		// One place stays free for what is wrong with the file itself.
		if len(r.Problems) < MaxProblems-1 {
			r.Problems = append(r.Problems, problem)
		}
	})
}

// share is what one reader takes at a time: an input, or a stretch of a large zip.
type share struct {
	job   *job
	input source.Input
}

// sharesAhead is how many wait for a reader, and are prefetched meanwhile.
const sharesAhead = 16

// dispatch hands out the inputs that are not known to be unchanged. It asks
// about many at once, as there may be a hundred thousand.
func (r *run) dispatch(ctx context.Context, inputs iter.Seq[source.Input], shares chan<- share) error {
	const atOnce = 256
	jobs := make([]*job, 0, atOnce)
	for input := range inputs {
		if jobs = append(jobs, r.newJob(input)); len(jobs) == atOnce {
			if err := r.handOut(ctx, jobs, shares); err != nil {
				return err
			}
			jobs = jobs[:0]
		}
	}
	return r.handOut(ctx, jobs, shares)
}

func (r *run) handOut(ctx context.Context, jobs []*job, shares chan<- share) error {
	unknown, err := r.cache.skipKnownInputs(ctx, jobs)
	if err != nil {
		return err
	}
	for _, j := range unknown {
		j.result.Input.Prefetch(ctx)
		inputs := j.result.Input.Split(ctx)
		j.unfinished = len(inputs)
		for _, input := range inputs {
			select {
			case shares <- share{j, input}:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

func (r *run) newJob(input source.Input) *job {
	j := &job{result: Result{Input: input}, keepsDays: r.Finished != nil || r.Watched}
	j.validUntil = r.rules.LatestExpiry(day.DateOf(r.rules.Now, time.UTC))
	if r.Finished == nil {
		j.token, j.cacheable = r.cache.inputToken(input)
	}
	return j
}

// submit queues a part for the writers, unless the rules already refuse it.
func (r *run) submit(ctx context.Context, it item) error {
	part := it.part
	why := r.rules.Admit(part)
	if why == outcome.None {
		if removed, refused := r.retracted.Sift(&r.rules.Key, part); refused {
			why = outcome.Retracted
		} else if removed > 0 {
			it.token = nil // the document is not stored as it came
			it.job.update(func(result *Result) { result.Points[outcome.Retracted] += int64(removed) })
		}
	}
	if why != outcome.None {
		it.job.refuse(why, part.ID, part.Len(), part.ExpiresAt)
		return nil
	}
	it.job.update(func(*Result) { it.job.unfinished++ })
	r.queue.add(it)
	return ctx.Err()
}

// release counts one of the job's unfinished pieces as done. The last finishes the job.
func (r *run) release(ctx context.Context, j *job) error {
	var last bool
	j.update(func(*Result) {
		j.unfinished--
		last = j.unfinished == 0
	})
	if !last {
		return nil
	}
	if r.Watched {
		if err := noteHeld(ctx, r.rules, r.staff, &j.result.Held, j.result.Days); err != nil {
			return err
		}
		j.result.Days = nil
	}
	if err := r.report(&j.result); err != nil {
		return err
	}
	return r.cache.rememberInput(ctx, j)
}

func (r *run) report(result *Result) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.summary.Add(&result.Summary)
	if r.Finished == nil {
		return nil
	}
	result.Sort()
	return r.Finished(*result)
}
