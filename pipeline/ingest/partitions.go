package ingest

import (
	"context"
	"sync"

	"crumbs/model/day"
	"crumbs/model/outcome"
)

// earlyWeight is more than one part weighs, so the import of a single day needs no second connection.
const earlyWeight = day.MaxPoints + 2*partWeight

// earlyDates finds the dates whose partitions are worth creating while inputs are still
// being read. The server creates one at a time, so the writers would wait for each other.
type earlyDates struct {
	mutex   sync.Mutex
	weights map[day.Date]int
	found   chan day.Date
}

func newEarlyDates() *earlyDates {
	const backlog = 64
	return &earlyDates{weights: map[day.Date]int{}, found: make(chan day.Date, backlog)}
}

// foresee is told of each part as soon as it is read.
func (r *run) foresee(part *day.Part) {
	e, date := r.early, part.ID.Date
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.weights[date] >= earlyWeight {
		return
	}
	if e.weights[date] += weightOf(part); e.weights[date] >= earlyWeight && r.rules.Admit(part) == outcome.None {
		select {
		case e.found <- date:
		default: // a writer will create it
		}
	}
}

func (r *run) createPartitions(ctx context.Context) error {
	for date := range r.early.found {
		if err := r.store.EnsurePartition(ctx, date); err != nil {
			return err
		}
	}
	return nil
}
