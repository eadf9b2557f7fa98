package lifecycle_test

import (
	"slices"
	"strings"
)

// checks follow every step.
var checks = []func(*site){
	(*site).checkTable, (*site).checkBytes, (*site).checkInbox, (*site).noteLateness, (*site).checkErasures, (*site).checkVerdicts,
}

// checkTable shows that no day is lost or kept too long, and that a reader sees the live ones alone.
func (s *site) checkTable() {
	const query = `SELECT id FROM crumbs.tracking`
	s.wantDays("the table", s.sql(query), s.storedDays())
	s.sql(`SET ROLE reader`)
	s.wantDays("what an SQL reader sees", s.sql(query), s.liveDays())
	s.sql(`RESET ROLE`)
}

// checkBytes follows a step that destroyed days. The database's files then hold
// the marker of each stored day, which shows that the search works, and no other.
func (s *site) checkBytes() {
	if !s.destroyedDays {
		return
	}
	s.destroyedDays = false
	var ids []string
	for seen := range s.search() {
		if id := "track:" + seen.String(); seen.date != 0 && strings.HasPrefix(seen.where, s.databaseDir) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	s.wantDays("the data folder", ids, s.storedDays())
}

func (s *site) wantDays(what string, ids []string, days []day) {
	s.t.Helper()
	var want []string
	for _, d := range days {
		want = append(want, "track:"+d.String())
	}
	if slices.Sort(ids); !slices.Equal(ids, want) {
		without := func(all, others []string) []string {
			return filter(all, func(id string) bool { return !slices.Contains(others, id) })
		}
		s.t.Fatalf("%s lacks %v, and should not have %v", what, without(want, ids), without(ids, want))
	}
}

// checkInbox also tells the model which files have gone, where the rules leave that open.
func (s *site) checkInbox() {
	paths := s.locate()
	s.files = filter(s.files, func(f *file) bool {
		path, there := paths[f.name]
		switch {
		case !there && s.mustStay(f):
			s.t.Fatalf("%s is lost", f.name)
		case there && s.mustBeGone(f, s.isInFailed(path)):
			s.t.Fatalf("%s has been due since %s, and a sweep left it", path, s.mustGo(f).UTC())
		case !there:
			s.note("%s has gone", f.name)
		}
		return there
	})
}

func (s *site) checkErasures() {
	for _, person := range people {
		if e := s.lastErasure(person); e != nil {
			s.checkReceipt(e)
		}
	}
}

type progress struct{ State, Receipt string }

func (s *site) checkReceipt(e *erasure) (state string) {
	result := s.ask([]int{0, 4}, "verify", "--receipt", e.receipt, "--employee", e.person, "--json")
	state = decode[progress](s, result).State
	s.checkErasureState(e, state, result.Code, result.Output())
	return state
}

func (s *site) checkErasureState(e *erasure, state string, code int, output string) {
	s.tally["erasure: "+state]++
	if state == complete {
		s.checkNoMarker(e)
	}
	if possible := s.possibleStatesOf(e); !slices.Contains(possible, state) || (code != 0) != (state == unfinished) {
		s.t.Fatalf("the erasure of %s is %q with exit code %d, want one of %v\n%s", e.person, state, code, possible, output)
	}
}

func (s *site) checkNoMarker(e *erasure) {
	mayBeNamed := s.mayBeNamed(e)
	for seen := range s.search() {
		if e.covers(seen.day) && (seen.date != 0 || !mayBeNamed) && !s.cameAfter(e, seen.where) {
			s.t.Fatalf("the erasure of %s is called complete, but %s holds their marker", e.person, seen.where)
		}
	}
}

// cameAfter reports whether a path holds an input that is newer than the erasure, and not yet attributed.
func (s *site) cameAfter(e *erasure, path string) bool {
	if strings.HasPrefix(path, s.c.TempDir) {
		return s.reached(s.killed) && s.killed.After(e.at)
	}
	return slices.ContainsFunc(s.files, func(f *file) bool { return f.cameAfter(e) && strings.HasSuffix(path, f.name) })
}

func (s *site) checkVerdicts() {
	if !s.watched {
		return
	}
	s.checkReport(s.somePeriod())
	if len(s.failed) > 0 {
		s.checkReport(s.failed[s.sampler.IntN(len(s.failed))])
	}
}

// somePeriod favours short and recent ones, where an old failure cannot stand in for a new one.
func (s *site) somePeriod() period {
	life := s.lifetime()
	from := life.from + date(s.sampler.IntN(int(life.to-life.from)+1))
	return []period{life, {from, from}, {from, life.to}, {life.to, life.to}}[s.sampler.IntN(4)]
}

func (s *site) checkReport(p period) {
	result := s.ask([]int{0, 4}, "report", "--from", p.from.String(), "--to", p.to.String(), "--json")
	verdict := decode[struct{ Verdict string }](s, result).Verdict
	s.tally["verdict: "+verdict]++
	fail := func(why string) {
		text := s.c.Run("report", "--from", p.from.String(), "--to", p.to.String())
		s.t.Fatalf("%s to %s is %s, but %s\n%s", p.from, p.to, verdict, why, text.Output())
	}
	failed, undecided := verdict == "not-compliant", s.inDoubt && strings.Contains(result.Stdout, `"maybe-overdue"`)
	switch {
	case (result.Code == 0) != (verdict == "compliant"):
		fail("the exit code says otherwise")
	case !failed && !undecided && p.hasAny(s.late):
		fail("something was overdue")
	case !failed && slices.ContainsFunc(s.failed, func(f period) bool { return p.from <= f.from && f.to <= p.to }):
		fail("it failed before")
	case failed && !p.hasAny(s.maybeLate):
		fail("nothing was overdue")
	case undecided && verdict == "compliant":
		fail("something may have been overdue")
	case verdict != "compliant" && !undecided && p == s.lifetime() && len(s.maybeLate) == 0:
		fail("everything was destroyed on time")
	case failed && !slices.Contains(s.failed, p):
		s.failed = append(s.failed, p)
	}
}
