package ingest

import (
	"context"
	"errors"
	"slices"
	"sync"

	"crumbs/model/outcome"
)

// A phone spells its employee's id rightly, while a roster or a folder may have lost
// its leading zeros. So GPX files wait for the phones' documents of the same import.

// waitingLimit is what the waiting files may weigh together. Beyond it, the oldest is queued.
const waitingLimit = 200_000

// trailFile is a GPX file that was read, and is not yet queued.
type trailFile struct {
	job     *job
	name    string
	owners  []string
	items   []item
	counted outcome.Reason // the file's outcome so far
}

func (t *trailFile) weight() int {
	weight := partWeight
	for _, it := range t.items {
		weight += weightOf(it.part)
	}
	return weight
}

type waitingTrails struct {
	mutex  sync.Mutex
	files  []*trailFile
	weight int
}

func (w *waitingTrails) add(file *trailFile) {
	file.job.update(func(*Result) { file.job.unfinished++ })
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.files, w.weight = append(w.files, file), w.weight+file.weight()
}

// takeOldest gives nil unless the files weigh more than limit.
func (w *waitingTrails) takeOldest(limit int) *trailFile {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.weight <= limit {
		return nil
	}
	file := w.files[0]
	w.files[0] = nil
	w.files, w.weight = w.files[1:], w.weight-file.weight()
	return file
}

// submitWaiting queues or rejects waiting files until the rest weigh no more than limit.
func (r *run) submitWaiting(ctx context.Context, limit int) error {
	for file := r.waiting.takeOldest(limit); file != nil; file = r.waiting.takeOldest(limit) {
		err := r.submitTrail(ctx, file)
		if fault, ok := errors.AsType[*outcome.Fault](err); ok {
			file.reject(fault)
		} else if err != nil {
			return err
		}
		if err := r.release(ctx, file.job); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) submitTrail(ctx context.Context, file *trailFile) error {
	for _, owner := range slices.Compact(file.owners) {
		if owner == "" {
			continue
		}
		if err := r.admitOwner(ctx, owner); err != nil {
			return err
		}
	}
	for _, it := range file.items {
		if err := r.submit(ctx, it); err != nil {
			return err
		}
	}
	return nil
}

func (t *trailFile) reject(fault *outcome.Fault) {
	t.job.update(func(result *Result) {
		result.Files[t.counted]--
		result.countFile(t.name, fault.Reason, fault)
		for _, it := range t.items {
			result.Points[outcome.InRejectedInput] += int64(it.part.Len())
		}
	})
}
