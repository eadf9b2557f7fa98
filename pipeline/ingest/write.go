package ingest

import (
	"context"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/redact"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/stored"
)

var errTampered = &outcome.Fault{
	Reason: outcome.Damaged, Cause: "the stored day was changed by hand, so nothing is merged into it",
	Fix: "run `crumbs verify`",
}

// fate is what a batch made of one part. It counts only once the batch has committed.
type fate struct {
	item
	outcome   outcome.Reason
	points    outcome.Counts
	expiresAt int64 // of the row
}

// draft is a day that a batch may write.
type draft struct {
	fates  []*fate
	parts  []*day.Part
	before []day.Point
	row    pg.SealedRow
}

func (r *run) writeBatches(ctx context.Context) error {
	for {
		b, ok := r.queue.take()
		if !ok {
			return ctx.Err()
		}
		if err := r.writeBatch(ctx, b.items); err != nil {
			return err
		}
		r.queue.done(b)
	}
}

func (r *run) writeBatch(ctx context.Context, items []item) error {
	fates := make([]fate, len(items))
	request := pg.Batch{FirstExpiry: time.Unix(items[0].part.ExpiresAt, 0)}
	for i, it := range items {
		fates[i].item = it
		request.IDs = append(request.IDs, it.part.ID)
		request.FirstExpiry = time.Unix(min(request.FirstExpiry.Unix(), it.part.ExpiresAt), 0)
	}
	err := r.store.Write(ctx, request, func(before pg.Existing) (pg.Changes, error) { return r.decide(before, fates) })
	for i := 0; err == nil && i < len(fates); i++ {
		fates[i].count()
		err = r.release(ctx, fates[i].job)
	}
	return err
}

// decide merges the parts with what is stored. The seal shows most unchanged
// days without their documents being fetched.
func (r *run) decide(before pg.Existing, fates []fate) (changes pg.Changes, err error) {
	drafts := r.admit(before, fates)
	var differing []day.ID
	for id, d := range drafts {
		d.build(before.Rules, d.parts)
		present, exists := before.Present[id]
		switch {
		case !exists:
			d.settle(outcome.Stored)
			changes.Insert = append(changes.Insert, d.row)
		case present.Seal == d.row.Seal:
			d.before = d.row.Points
			d.settle(outcome.Unchanged)
		default:
			// This stands only in a dry run, for a day that it did not write and so cannot load.
			d.settle(outcome.Merged)
			differing = append(differing, id)
		}
	}
	// Stored days may be far larger than the parts that join them.
	for ids := range slices.Chunk(differing, 64) {
		rows, err := before.Load(ids)
		if err != nil {
			return changes, err
		}
		for _, row := range rows {
			if d := drafts[row.ID]; d.mergeInto(before.Rules, row) {
				changes.Update = append(changes.Update, d.row)
			}
		}
	}
	changes.Known = r.knownDocuments(fates)
	return changes, nil
}

// admit applies the rules as they stand under the batch's lock, and groups the
// parts that pass by day.
func (r *run) admit(before pg.Existing, fates []fate) map[day.ID]*draft {
	drafts := map[day.ID]*draft{}
	for i := range fates {
		f := &fates[i]
		id := f.part.ID
		if days := before.Rules.Policy.RetentionDays; days < r.settings.RetentionDays {
			f.part.ExpiresAt = retention.PullIn(id.Date, f.part.ExpiresAt, r.settings.RetentionDays, days)
		}
		f.outcome, f.expiresAt = before.Rules.Admit(f.part), f.part.ExpiresAt
		// A row that only awaits its purge is not brought back by a part that would live longer.
		if row, exists := before.Present[id]; exists && f.outcome == outcome.None && before.Rules.Judge(id, row.ExpiresAt).MustDestroy() {
			f.outcome, f.expiresAt = outcome.Expired, row.ExpiresAt.Unix()
		}
		if f.outcome != outcome.None {
			continue
		}
		if drafts[id] == nil {
			drafts[id] = &draft{}
		}
		drafts[id].fates, drafts[id].parts = append(drafts[id].fates, f), append(drafts[id].parts, f.part)
	}
	return drafts
}

func (d *draft) build(rules *retention.Rules, parts []*day.Part) {
	d.row.Row = day.Merge(parts...).Row()
	d.row.Seal = rules.Key.Seal(&d.row.Row)
}

// mergeInto reports whether the stored row changes.
func (d *draft) mergeInto(rules *retention.Rules, row pg.StoredRow) bool {
	// Merging into an edited row would give the edit a valid seal.
	old, err := stored.Open(&rules.Key, row)
	var part *day.Part
	if err == nil {
		part, err = old.Part()
	}
	if err != nil {
		for _, f := range d.fates {
			f.outcome = errTampered.Reason
		}
		return false
	}
	d.before = old.Points
	d.build(rules, append([]*day.Part{part}, d.parts...))
	if d.row.Seal == row.Seal {
		d.settle(outcome.Unchanged)
		return false
	}
	d.settle(outcome.Merged)
	return true
}

// settle gives each part its outcome, given that of the row. One part carries
// the row's outcome, and the others are merged or unchanged.
func (d *draft) settle(row outcome.Reason) {
	carried := row == outcome.Unchanged
	for i, points := range day.Account(d.parts, d.before, d.row.Points) {
		f := d.fates[i]
		f.outcome, f.points, f.expiresAt = outcome.Unchanged, points, d.row.ExpiresAt
		if points[outcome.Stored] > 0 {
			if f.outcome = outcome.Merged; !carried {
				f.outcome, carried = row, true
			}
		}
	}
	if !carried {
		d.fates[0].outcome = row
	}
}

func (f *fate) isStored() bool {
	return f.outcome == outcome.Stored || f.outcome == outcome.Merged || f.outcome == outcome.Unchanged
}

func (r *run) knownDocuments(fates []fate) (all []pg.Known) {
	for i := range fates {
		f := &fates[i]
		if f.memo == nil || !f.isStored() {
			continue
		}
		var summary Summary
		if f.memo.reading != nil {
			summary.Tally = *f.memo.reading
		}
		summary.Documents[f.outcome]++
		summary.Points.Add(&f.points)
		if known, ok := r.memory.knownAs(f.memo.token, summary, time.Unix(f.expiresAt, 0)); ok {
			all = append(all, known)
		}
	}
	return all
}

func (f *fate) count() {
	switch {
	case f.isStored():
		f.job.noteExpiry(time.Unix(f.expiresAt, 0), true)
		f.job.update(func(result *Result) {
			result.Documents[f.outcome]++
			result.Points.Add(&f.points)
		})
	case f.outcome.Rejects():
		problem := NewProblem(f.file, errTampered)
		problem.Document = redact.Printable(f.part.ID.String())
		f.job.noteExpiry(time.Unix(f.expiresAt, 0), false)
		f.job.rejectDocument(problem)
		f.job.update(func(result *Result) { result.Points[outcome.InRejectedInput] += int64(f.part.Len()) })
	default:
		// The part may outlive the row that refused it, and be stored next time.
		f.job.noteExpiry(time.Unix(f.expiresAt, 0), true)
		f.job.refuse(f.outcome, f.part.ID.Date, f.part.Len(), f.expiresAt)
	}
}
