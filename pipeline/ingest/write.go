package ingest

import (
	"cmp"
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

// partResult is what a batch made of one part. It counts only once the batch has committed.
type partResult struct {
	item
	outcome   outcome.Reason
	points    outcome.Counts
	keptOut   outcome.Counts // by the rules of collection, since the part was read
	expiresAt int64          // of the row
}

// pendingDay is a day that a batch may write.
type pendingDay struct {
	results []*partResult
	parts   []*day.Part
	before  []day.Point
	row     pg.SealedRow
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
	results := make([]partResult, len(items))
	request := pg.Batch{FirstExpiry: time.Unix(items[0].part.ExpiresAt, 0)}
	for i, it := range items {
		results[i].item = it
		request.IDs = append(request.IDs, it.part.ID)
		request.FirstExpiry = time.Unix(min(request.FirstExpiry.Unix(), it.part.ExpiresAt), 0)
	}
	err := r.store.Write(ctx, request, func(existing pg.Existing) (pg.Changes, error) { return r.decide(ctx, existing, results) })
	for i := 0; err == nil && i < len(results); i++ {
		results[i].count()
		err = r.release(ctx, results[i].job)
	}
	return err
}

// decide merges the parts with what is stored. The seal shows most unchanged
// days without their documents being fetched.
func (r *run) decide(ctx context.Context, existing pg.Existing, results []partResult) (changes pg.Changes, err error) {
	days, err := r.admit(ctx, existing, results)
	if err != nil {
		return changes, err
	}
	var differing []day.ID
	for id, d := range days {
		d.build(existing.Rules, d.parts)
		present, exists := existing.Present[id]
		switch {
		case !exists:
			d.setOutcomes(outcome.Stored)
			changes.Insert = append(changes.Insert, d.row)
		case present.Seal == d.row.Seal:
			d.before = d.row.Points
			d.setOutcomes(outcome.Unchanged)
		default:
			d.setOutcomes(outcome.Merged) // mergeInto sets them again, unless a purge removes the row during a dry run
			differing = append(differing, id)
		}
	}
	// Stored days may be far larger than the parts that join them.
	for ids := range slices.Chunk(differing, 64) {
		rows, err := existing.Load(ids)
		if err != nil {
			return changes, err
		}
		for _, row := range rows {
			if d := days[row.ID]; d.mergeInto(existing.Rules, row) {
				changes.Update = append(changes.Update, d.row)
			}
		}
	}
	changes.Known = r.knownDocuments(results)
	return changes, nil
}

// admit applies the rules as they stand under the batch's lock, and groups the
// parts that pass by day.
func (r *run) admit(ctx context.Context, existing pg.Existing, results []partResult) (map[day.ID]*pendingDay, error) {
	days := map[day.ID]*pendingDay{}
	for i := range results {
		p := &results[i]
		id := p.part.ID
		emptied, err := r.applyTerms(ctx, existing, p)
		if err != nil {
			return nil, err
		}
		p.outcome, p.expiresAt = cmp.Or(emptied, existing.Rules.Admit(p.part)), p.part.ExpiresAt
		// A row that only awaits its purge is not brought back by a part that would live longer.
		if row, exists := existing.Present[id]; exists && p.outcome == outcome.None && existing.Rules.Judge(id, row.ExpiresAt).MustDestroy() {
			p.outcome, p.expiresAt = outcome.Expired, row.ExpiresAt.Unix()
		}
		if p.outcome != outcome.None {
			continue
		}
		if days[id] == nil {
			days[id] = &pendingDay{}
		}
		days[id].results, days[id].parts = append(days[id].results, p), append(days[id].parts, p.part)
	}
	return days, nil
}

// applyTerms brings a part in line with its employee's terms under the batch's
// lock. It gives the reason why nothing is left of it, or outcome.None.
func (r *run) applyTerms(ctx context.Context, existing pg.Existing, p *partResult) (outcome.Reason, error) {
	roster, changed := r.staff, existing.Rules.Generation != r.rules.Generation
	if changed {
		roster = existing.Roster
	}
	terms, err := roster.TermsOf(ctx, p.part.ID.Employee)
	if err != nil {
		return outcome.None, err
	}
	row, exists := existing.Present[p.part.ID]
	// A part lives under every policy that its import or its day has lived under.
	p.part.Shorten(min(terms.RetentionDays, existing.Rules.ShortestOf(terms.Group, r.rules.Now), row.Basis.Days()))
	basis := p.part.Basis
	if exists && row.Basis == "" {
		basis = "" // the day will have none, and is judged without one from then on
	} else if !changed {
		return outcome.None, nil
	}
	trimmed, err := p.part.Trim(&terms, basis)
	p.keptOut = trimmed.Points
	return trimmed.Emptied, err
}

func (d *pendingDay) build(rules *retention.Rules, parts []*day.Part) {
	d.row.Row = day.Merge(parts...).Row()
	d.row.Seal = rules.Key.Seal(&d.row.Row)
}

// mergeInto reports whether the stored row changes.
func (d *pendingDay) mergeInto(rules *retention.Rules, row pg.StoredRow) bool {
	// Merging into an edited row would give the edit a valid seal.
	old, err := stored.Open(&rules.Key, row)
	var part *day.Part
	if err == nil {
		part, err = old.Part()
	}
	if err != nil {
		for _, p := range d.results {
			p.outcome = errTampered.Reason
		}
		return false
	}
	d.before = old.Points
	part.Shorten(d.row.Basis.Days())
	d.build(rules, append([]*day.Part{part}, d.parts...))
	if d.row.Seal == row.Seal {
		d.setOutcomes(outcome.Unchanged)
		return false
	}
	d.setOutcomes(outcome.Merged)
	return true
}

// setOutcomes gives each part its outcome, given that of the row. A new day counts as
// stored once, for the first part that adds a point. The others are merged or unchanged.
func (d *pendingDay) setOutcomes(row outcome.Reason) {
	carried := row == outcome.Unchanged
	for i, points := range day.Account(d.parts, d.before, d.row.Points) {
		p := d.results[i]
		p.outcome, p.points, p.expiresAt = outcome.Unchanged, points, d.row.ExpiresAt
		if points[outcome.Stored] > 0 {
			if p.outcome = outcome.Merged; !carried {
				p.outcome, carried = row, true
			}
		}
	}
	if !carried {
		d.results[0].outcome = row
	}
}

func (p *partResult) isStored() bool {
	return p.outcome == outcome.Stored || p.outcome == outcome.Merged || p.outcome == outcome.Unchanged
}

func (r *run) knownDocuments(results []partResult) (all []pg.Known) {
	for i := range results {
		p := &results[i]
		if p.token == nil || !p.isStored() {
			continue
		}
		var summary Summary
		if p.reading != nil {
			summary.Tally = *p.reading
		}
		summary.Documents[p.outcome]++
		summary.Points.Add(&p.points)
		summary.Points.Add(&p.keptOut)
		if known, ok := r.cache.entryFor(*p.token, summary, time.Unix(p.expiresAt, 0)); ok {
			all = append(all, known)
		}
	}
	return all
}

func (p *partResult) count() {
	p.job.update(func(result *Result) { result.Points.Add(&p.keptOut) })
	switch {
	case p.isStored():
		p.job.noteExpiry(time.Unix(p.expiresAt, 0), true)
		p.job.update(func(result *Result) {
			result.Documents[p.outcome]++
			result.Points.Add(&p.points)
		})
	case p.outcome.Rejects():
		problem := NewProblem(p.file, errTampered)
		problem.Document = redact.Printable(p.part.ID.String())
		p.job.noteExpiry(time.Unix(p.expiresAt, 0), false)
		p.job.rejectDocument(problem)
		p.job.update(func(result *Result) { result.Points[outcome.InRejectedInput] += int64(p.part.Len()) })
	default:
		// The part may outlive the row that refused it, and be stored next time.
		p.job.noteExpiry(time.Unix(p.expiresAt, 0), true)
		p.job.refuse(p.outcome, p.part.ID, p.part.Len(), p.expiresAt)
	}
}
