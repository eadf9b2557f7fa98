package lifecycle_test

import (
	"os"
	"strings"
)

func init() {
	register(
		step{name: "pause a backfill", weight: 2, when: func(s *site) bool { return s.backfill == nil }, do: (*site).pauseBackfill},
		step{name: "resume the backfill", weight: 1, when: func(s *site) bool { return s.backfill != nil }, do: (*site).resumeBackfill},
	)
}

func (s *site) resumeBackfill() {
	s.crumbs([]int{0}, s.backfill.args...)
	s.store(s.backfill.part)
	s.backfill = nil
}

// pauseBackfill interrupts a backfill while a lock keeps it from writing its one day.
func (s *site) pauseBackfill() {
	if p := (part{day: day{pick(s, people...), s.today()}, gpx: true}); s.admits(p) {
		s.pauseBackfillOf(p)
	}
}

func (s *site) pauseBackfillOf(p part) {
	args := []string{"backfill", s.c.Write(s.newName("input")+".gpx", s.track(p.day)), "--employee", p.person}
	s.note("crumbs %s, with %v", strings.Join(args, " "), p)
	s.sql(`BEGIN; LOCK crumbs.unfinished_writes`)
	defer s.sql(`ROLLBACK`)
	command := s.c.Command(args...)
	s.must(command.Start())
	defer command.Process.Kill() //nolint:errcheck // it has ended, unless the test failed
	s.await("the backfill to write", func() bool {
		return len(s.sql(`SELECT mode FROM pg_locks WHERE NOT granted AND mode = 'RowExclusiveLock'`)) > 0
	})
	s.must(command.Process.Signal(os.Interrupt))
	if err := command.Wait(); command.ProcessState.ExitCode() != 1 {
		s.t.Fatalf("the backfill ended with %v, want exit code 1", err)
	}
	s.tick()
	s.backfill = &backfill{part: p, args: args, pausedAt: s.now}
}
