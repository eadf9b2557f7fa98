// Package lifecycle_test drives the built binary through random sequences of
// steps, beside a model of what must and what may be kept.
//
// The model_*.go files are the model, and import nothing of crumbs. Each
// steps_*.go file registers the steps of one area, check_test.go has what must
// hold after every step, and search_test.go the places that are searched.
package lifecycle_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first sequence")
	sequences = flag.Uint64("sequences", 5, "how many sequences to run, each with the next seed")
	length    = flag.Int("steps", 36, "the steps in each sequence")
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

func TestRandomSequences(t *testing.T) {
	var (
		mu    sync.Mutex
		total = map[string]int{}
	)
	t.Cleanup(func() {
		for _, name := range slices.Sorted(maps.Keys(total)) {
			t.Logf("%6d  %s", total[name], name)
		}
	})
	for seed := *firstSeed; seed < *firstSeed+*sequences; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, seed)
			defer func() {
				if t.Failed() {
					t.Logf("repeat with -seed %d -sequences 1 -steps %d\n%s", seed, *length, strings.Join(s.history, "\n"))
				}
				mu.Lock()
				defer mu.Unlock()
				for name, n := range s.tally {
					total[name] += n
				}
			}()
			for range *length {
				s.take(s.chooseStep())
			}
			s.windUp()
		})
	}
}

// step is something that can happen at a site. It runs the commands and tells the model.
type step struct {
	name   string
	weight int
	// when says whether the step is possible now. Nil means always.
	when func(*site) bool
	do   func(*site)
}

var steps []step

// register keeps the steps in an order that does not depend on the names of files.
func register(more ...step) {
	steps = append(steps, more...)
	slices.SortFunc(steps, func(a, b step) int { return strings.Compare(a.name, b.name) })
}

func (s *site) chooseStep() step {
	var lots []step
	for _, st := range steps {
		if st.when == nil || st.when(s) {
			weight := st.weight * s.habits[st.name]
			if s.tally["step: "+st.name] == 0 {
				weight *= 5 // so that a short sequence has most kinds
			}
			lots = append(lots, slices.Repeat([]step{st}, weight)...)
		}
	}
	return pick(s, lots...)
}

func (s *site) take(st step) {
	s.history = append(s.history, fmt.Sprintf("%s  %s", s.now.Format("2006-01-02 15:04"), st.name))
	s.tally["step: "+st.name]++
	s.tally["steps in all"]++
	st.do(s)
	for _, check := range checks {
		check(s)
	}
}

// windUp takes the way out of whatever state the sequence has reached. Every
// erasure must then be complete, and no failure forgotten.
func (s *site) windUp() {
	s.take(step{name: "wind up", do: func(s *site) {
		if !s.mounted {
			s.remount()
		}
		for len(s.holdsInForce()) > 0 {
			s.release()
		}
		s.run()
		for len(s.failedFiles()) > 0 {
			s.discard()
		}
		s.purge()
		for _, e := range s.erasures {
			if s.missesAnID(e) {
				s.orderErasure(e.person)
			}
		}
	}})
	for _, e := range s.erasures {
		if state := s.checkReceipt(e); state != complete {
			s.t.Fatalf("with nothing in its way, the erasure of %s is %s", e.person, state)
		}
	}
	for _, p := range slices.Concat(s.stretches(), s.failed) {
		s.checkReport(p)
	}
	s.crumbs([]int{0}, "verify")
}
