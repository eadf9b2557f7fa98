package lifecycle_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

const backupName, identityName = "backup", "backup.key"

// backupCopy is a site's backup.
type backupCopy struct {
	identities []age.Identity
}

func init() {
	hasBackup := func(s *site) bool { return s.backup != nil }
	register(
		step{name: "back up", weight: 6, do: (*site).backUp},
		step{name: "restore as a drill", weight: 2, when: hasBackup, do: (*site).drill},
		step{name: "move to a restored database", weight: 1, when: isMounted, do: (*site).move},
		step{name: "roll back, and restore instead", weight: 1, when: func(s *site) bool { return s.mounted && s.c.URL == "" }, do: (*site).rollBack},
		step{name: "erase with the backup out of reach", weight: 2, when: hasBackup, do: (*site).eraseWithoutBackup},
		step{name: "forget the backup", weight: 1, when: hasBackup, do: func(s *site) {
			s.crumbs([]int{0}, "backup", "forget", backupName, "--yes")
			s.backup = nil
			clear(s.backedUp)
			s.must(os.Remove(s.path(backupName))) // fails unless it is empty
		}},
	)
	places, checks = append(places, (*site).showBackup), append(checks, (*site).checkBackup)
}

func (s *site) backUp() {
	args := []string{"backup", backupName}
	if s.backup == nil {
		s.backup = &backupCopy{}
	}
	if s.oneIn(3) {
		identity, err := age.GenerateX25519Identity() //nolint:staticcheck // the kind of key that most people have
		s.must(err)
		s.c.Write(identityName, []byte(identity.String()))
		s.backup.identities, args = []age.Identity{identity}, append(args, "--encrypt-to", identity.Recipient().String())
	}
	s.crumbs([]int{0}, args...)
	for _, d := range s.keptDays() {
		s.backedUp[d] = true
	}
}

// keptDays are the stored days that are not due.
func (m *model) keptDays() []day {
	return filter(m.storedDays(), func(d day) bool { return !m.reached(m.due(d)) })
}

// showBackup shows the files as they are, and what they hold once unpacked.
func (s *site) showBackup(show func(string, []byte)) {
	if s.backup == nil {
		return
	}
	dir, unpacked := s.path(backupName), map[string]bool{}
	clitest.UnpackBackup(s.t, dir, func(name string, content []byte) {
		unpacked[name] = true
		show(filepath.Join(dir, name), content)
	}, s.backup.identities...)
	s.showFiles(dir, func(path string, content []byte) {
		if show(path, content); strings.HasSuffix(path, ".crumbs") && !unpacked[filepath.Base(path)] {
			s.t.Fatalf("%s is not in the backup's manifest", path)
		}
	})
}

// checkBackup shows that the backup has no day which the table has lost, and has lost none which
// it must keep. What the rules of collection have removed may stay until the next purge.
func (s *site) checkBackup() {
	if s.backup == nil {
		return
	}
	maps.DeleteFunc(s.backedUp, func(d day, _ bool) bool { return s.reached(s.due(d)) })
	lost := maps.Clone(s.backedUp)
	s.showBackup(func(_ string, content []byte) {
		for d := range sightings(content) {
			if _, stored := s.rows[d]; d.date != 0 && !stored && !s.removed[d] {
				s.t.Fatalf("the backup still has %s", d)
			}
			delete(lost, d)
		}
	})
	if len(lost) > 0 {
		s.t.Fatalf("the backup has lost %v", lost)
	}
}

// restore gives a new private database.
func (s *site) restore(flags ...string) *clitest.Crumbs {
	restored := *s.c
	restored.URL, restored.DataDir = "", pgtest.DataDir(s.t)
	if s.backup.identities != nil {
		flags = append(flags, "--identity", identityName)
	}
	s.note("crumbs restore %s", strings.Join(flags, " "))
	restored.Expect(0, append([]string{"restore", backupName}, flags...)...)
	return &restored
}

// drill shows that a restore revives nothing, and keeps every hold and receipt.
func (s *site) drill() {
	restored := s.restore()
	// A removed day that has yet to leave the backup comes back if the rules would now let it stay.
	ids := filter(restored.IDs(), func(id string) bool {
		for d := range s.removed {
			if _, stored := s.rows[d]; id == "track:"+d.String() && !stored && (!s.forbids(d) || s.held(d)) {
				return false
			}
		}
		return true
	})
	// A purge may have refreshed the backup, so it can have more than it must.
	s.wantDays("the restored table", ids, filter(s.keptDays(), func(d day) bool {
		return s.backedUp[d] || slices.Contains(ids, "track:"+d.String())
	}))
	if got, want := restored.Expect(0, "hold", "list").Stdout, s.ask([]int{0}, "hold", "list").Stdout; got != want {
		s.t.Fatalf("the restored holds are\n%s\nwant\n%s", got, want)
	}
	for _, e := range s.erasures {
		if result := restored.Run("verify", "--receipt", e.receipt, "--employee", e.person, "--json"); decode[progress](s, result).State == "" {
			s.t.Fatalf("the restored database does not know the receipt %s\n%s", e.receipt, result.Output())
		}
	}
	restored.Expect(0, "verify")
}

// move goes on with a database that has taken over, and the same model.
func (s *site) move() {
	s.backUp()
	s.takeOver()
}

// rollBack shows that a copy of the data folder from before a hold shows and destroys nothing.
func (s *site) rollBack() {
	earlier := *s.c
	earlier.DataDir = pgtest.DataDir(s.t)
	s.disconnect()
	s.must(exec.Command("cp", "-a", s.c.DataDir+"/.", earlier.DataDir).Run())
	s.conn, s.disconnect = s.c.Connect()
	s.placeHold()
	s.backUp()
	for _, args := range [][]string{{"purge"}, {"get", people[0], "--all"}, {"backup", backupName}} {
		earlier.Expect(1, args...).Says(s.t, "was rolled back")
	}
	s.wantDays("the table that was rolled back", earlier.IDs(), s.storedDays())
	s.takeOver()
}

func (s *site) takeOver() {
	restored, old := s.restore("--take-over"), s.c.DataDir
	s.tick()
	key, err := os.ReadFile(filepath.Join(old, "signing-key.pem"))
	s.must(err)
	s.must(os.WriteFile(filepath.Join(restored.DataDir, "signing-key.pem"), key, 0o600))
	s.disconnect()
	s.c.URL, s.c.DataDir = "", restored.DataDir
	s.connect()
	s.destroyDue()
	s.purgeJob = s.now
}

func (s *site) eraseWithoutBackup() {
	s.must(os.Rename(s.path(backupName), s.path("backup-away")))
	person := pick(s, people...)
	result := s.crumbs([]int{1}, "erase", person, "--yes", "--json")
	told := decode[progress](s, result)
	if told.State != unfinished {
		s.t.Fatalf("the erasure is %s with the backup out of reach", told.State)
	}
	s.erase(person, told.Receipt)
	s.destroyDue()
	s.must(os.Rename(s.path("backup-away"), s.path(backupName)))
	s.purge()
}

func TestBackfillOutlastsARestore(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	s.take(step{name: "pause a backfill", do: (*site).pauseBackfill})
	s.take(step{name: "move", do: (*site).move})
	s.take(step{name: "resume", do: (*site).resumeBackfill})
	s.windUp()
}

func TestARestoreRevivesNoDayThatStricterRulesRemoved(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	p := part{day: day{people[0], s.today() - 1}}
	s.importFile(".jsonl", s.export(p), []part{p})
	s.backUp()
	s.setDayOff(p.date.start(time.UTC).Weekday())
	s.take(step{name: "drill", do: (*site).drill})
	s.take(step{name: "purge", do: (*site).purge})
}
