package ingest

import (
	"sync"

	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Weights are in points, of 24 bytes each.
const (
	partWeight = 100 // what a part and its job take beside the points
	queueLimit = 1_500_000
	// A connection's first batch costs the server some 20,000 points' time more,
	// so a small import is better off with few.
	minBatch = 40_000
	maxBatch = 120_000
)

func weightOf(part *day.Part) int { return part.Len() + partWeight }

// item is a part on its way to the table.
type item struct {
	part *day.Part
	job  *job
	file string
	// These are for the import cache.
	token   *retention.Token // nil for a part that cannot be recognized before it is decoded
	reading *outcome.Tally   // its repairs and the points left out; nil if there are none
}

// queue groups parts into batches of one date. It keeps two writers of this
// process off the same lock stripe, where one would only wait for the other's lock.
type queue struct {
	mutex      sync.Mutex
	room, work sync.Cond
	writers    int
	dates      map[day.Date]*dateQueue
	weight     int // of all parts that are queued or being written
	full       int // readers that wait for room
	closed     bool
	aborted    bool
}

type dateQueue [pg.LockStripes]lockStripe

type lockStripe struct {
	items  []item
	weight int
	busy   bool
}

type batch struct {
	date    day.Date
	items   []item
	stripes []int
	weight  int
}

func newQueue(writers int) *queue {
	q := &queue{writers: writers, dates: map[day.Date]*dateQueue{}}
	q.room.L, q.work.L = &q.mutex, &q.mutex
	return q
}

// add waits while the queue is full.
func (q *queue) add(it item) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for q.weight >= queueLimit && !q.aborted {
		q.full++
		q.work.Broadcast()
		q.room.Wait()
		q.full--
	}
	date := it.part.ID.Date
	if q.dates[date] == nil {
		q.dates[date] = &dateQueue{}
	}
	l, weight := &q.dates[date][pg.LockStripe(it.part.ID.Employee)], weightOf(it.part)
	l.items, l.weight, q.weight = append(l.items, it), l.weight+weight, q.weight+weight
	if q.dates[date].available() >= minBatch {
		q.work.Signal()
	}
}

func (d *dateQueue) available() (weight int) {
	for i := range d {
		if !d[i].busy {
			weight += d[i].weight
		}
	}
	return weight
}

// take waits for a batch worth a transaction. It gives false when none will come.
func (q *queue) take() (batch, bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for !q.aborted && (!q.closed || q.weight > 0) {
		var (
			fullest day.Date
			most    int
		)
		for date, d := range q.dates {
			if weight := d.available(); weight > most {
				fullest, most = date, weight
			}
		}
		if most >= minBatch || most > 0 && (q.closed || q.full > 0) {
			return q.cut(fullest), true
		}
		q.work.Wait()
	}
	return batch{}, false
}

// cut leaves work for the other writers when there is little of it.
func (q *queue) cut(date day.Date) batch {
	b := batch{date: date}
	enough := min(max(q.weight/q.writers, minBatch*3/4), maxBatch)
	for i := range q.dates[date] {
		if l := &q.dates[date][i]; !l.busy && l.weight > 0 && b.weight < enough {
			b.items, b.stripes, b.weight = append(b.items, l.items...), append(b.stripes, i), b.weight+l.weight
			*l = lockStripe{busy: true}
		}
	}
	return b
}

// done gives a batch's stripes and room back.
func (q *queue) done(b batch) {
	q.change(func() {
		for _, i := range b.stripes {
			q.dates[b.date][i].busy = false
		}
		q.weight -= b.weight
	})
}

// close says that no more parts will be added.
func (q *queue) close() { q.change(func() { q.closed = true }) }

// abort wakes everyone who waits, for good.
func (q *queue) abort() { q.change(func() { q.aborted = true }) }

func (q *queue) change(apply func()) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	apply()
	q.room.Broadcast()
	q.work.Broadcast()
}
