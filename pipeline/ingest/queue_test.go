package ingest

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"

	"crumbs/model/day"
	"crumbs/pg"
)

// emptyItem weighs partWeight.
func emptyItem(date day.Date, employee int) item {
	return item{part: &day.Part{ID: day.ID{Date: date, Employee: fmt.Sprint("E-", employee)}}}
}

// blocks starts work, and gives a function that reports whether it still waits.
func blocks(work func()) func() bool {
	done := make(chan struct{})
	go func() {
		work()
		close(done)
	}()
	return func() bool {
		synctest.Wait()
		select {
		case <-done:
			return false
		default:
			return true
		}
	}
}

func TestAWriterWaitsForABatchWorthATransaction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(1)
		var taken batch
		waits := blocks(func() { taken, _ = q.take() })
		for i := range minBatch/partWeight - 1 {
			q.add(emptyItem(1, i))
			q.add(emptyItem(2, i))
		}
		if !waits() {
			t.Fatal("it took a small batch, or one of two dates")
		}
		q.add(emptyItem(2, 0))
		if waits() || taken.date != 2 || taken.weight != minBatch {
			t.Errorf("took %d of date %d", taken.weight, taken.date)
		}
	})
}

func TestAStripeIsWithOneWriterAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(2)
		for range minBatch / partWeight {
			q.add(emptyItem(1, 7))
		}
		first, _ := q.take()
		q.add(emptyItem(1, 7))
		q.close()
		var second batch
		waits := blocks(func() { second, _ = q.take() })
		if !waits() {
			t.Fatal("two writers have the same day")
		}
		q.done(first)
		if waits() || len(second.items) != 1 {
			t.Fatalf("the rest has %d parts", len(second.items))
		}
		q.done(second)
		if _, more := q.take(); more {
			t.Error("a closed and empty queue gave a batch")
		}
	})
}

func TestAFullQueueHoldsReadersUntilThereIsRoomOrAnAbort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(1)
		for i := range queueLimit / partWeight {
			q.add(emptyItem(day.Date(i%100), i)) // no date reaches minBatch
		}
		waits := blocks(func() { q.add(emptyItem(1, 1)) })
		if !waits() {
			t.Fatal("the queue grew past its limit")
		}
		small, _ := q.take()
		if !waits() {
			t.Fatal("a batch that is being written made room")
		}
		if q.done(small); waits() {
			t.Fatal("a written batch made no room")
		}
		waits = blocks(func() {
			for i := range len(small.items) {
				q.add(emptyItem(1, i))
			}
		})
		if !waits() {
			t.Fatal("the queue grew past its limit")
		}
		q.abort()
		if _, more := q.take(); more || waits() {
			t.Error("the abort did not end all waiting")
		}
	})
}

func TestEveryPartIsTakenOnceAndNoTwoWritersShareALock(t *testing.T) {
	const writers, parts = 3, 40_000
	var (
		q       = newQueue(writers)
		running sync.WaitGroup
		taken   sync.Map
		locked  sync.Map
	)
	write := func(b batch) {
		locks := map[[2]int]bool{}
		for _, it := range b.items {
			if _, again := taken.LoadOrStore(it.part, true); again || it.part.ID.Date != b.date {
				t.Errorf("%v came twice, or under date %d", it.part.ID, b.date)
			}
			locks[[2]int{int(b.date), pg.LockStripe(it.part.ID.Employee)}] = true
		}
		for lock := range locks {
			if _, held := locked.LoadOrStore(lock, true); held {
				t.Errorf("two writers hold %v", lock)
			}
			defer locked.Delete(lock)
		}
	}
	for range writers {
		running.Go(func() {
			for b, ok := q.take(); ok; b, ok = q.take() {
				write(b)
				q.done(b)
			}
		})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range parts {
		q.add(emptyItem(day.Date(random.IntN(5)), random.IntN(500)))
	}
	q.close()
	running.Wait()
	count := 0
	for range taken.Range {
		count++
	}
	if count != parts {
		t.Errorf("%d of %d parts were taken", count, parts)
	}
}
