package backup_test

import (
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
	"crumbs/pg/pgtest"
)

func TestOnlyWhatChangedIsWritten(t *testing.T) {
	plainAndEncrypted(t, clitest.External, func(t *testing.T, s *site) {
		before := s.files("")
		s.refresh(0)
		wantSame(t, s.files(""), before)
		s.store(clitest.Day("E-3", 10, 5))
		if got := s.refresh(0); got.DatesWritten != 1 || got.Days != 7 || got.Encrypted != (s.identities != nil) {
			t.Errorf("after one more day: %+v", got)
		}
		for _, path := range append(s.files(""), s.place) {
			if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
				t.Errorf("others can read %s", path)
			}
		}
		s.Expect(0, "status").Says(t, "Backup:", "in order; 7 days")
	})
}

func TestEncryptionHidesTheSecretAndCanComeLater(t *testing.T) {
	t.Parallel()
	s, keys := newSite(clitest.External(t), false), newSite(clitest.External(t), true)
	secret, err := hex.DecodeString(s.SQL(`SELECT encode(secret, 'hex') FROM crumbs.settings`)[0])
	s.must(err)
	if !s.holds(string(secret)) {
		t.Fatal("the search does not find the secret")
	}
	before := s.files("[^m]")
	recipient := strings.Trim(keys.SQL(`SELECT recipients FROM crumbs.backups`)[0], "{}")
	s.refresh(0, "--encrypt-to", recipient)
	for _, path := range before {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s is still there, in the clear", path)
		}
	}
	if found := pgtest.FilesContaining(t, s.place, secret, []byte(hex.EncodeToString(secret)), []byte(anna)); found != nil {
		t.Errorf("in the clear: %v", found)
	}
	clitest.External(t).Expect(1, "restore", s.place).Says(t, "--identity")
	s.keyFlags = keys.keyFlags
	other, _ := s.restore(0)
	wantSame(t, other.Table(), s.Table())

	const private = "AGE-SECRET-KEY-1QQQQ"
	if result := s.Expect(2, "backup", s.place, "--encrypt-to", private); strings.Contains(result.Output(), private) {
		t.Errorf("a private key was printed: %s", result.Output())
	}
}

func TestErasureAndHoldsReachTheBackup(t *testing.T) {
	plainAndEncrypted(t, clitest.External, func(t *testing.T, s *site) {
		date := clitest.Ago(10).String()
		s.Expect(0, "hold", "add", anna, "--case", "case-4471", "--from", date, "--to", date)
		s.Expect(0, "erase", anna, "--yes").Says(t, "days in backups that a hold keeps")
		if s.holds(id(anna, 2)) || !s.holds(id(anna, 10)) || !s.holds("case-4471") {
			t.Error("the backup should have the hold and the held day alone")
		}
		other, _ := s.restore(0)
		wantSame(t, other.Table(), s.Table())
		other.Expect(0, "hold", "list").Says(t, "case-4471")

		s.Expect(0, "hold", "release", "--case", "case-4471", "--yes")
		s.Expect(0, "purge")
		if s.holds(anna) || s.holds("case-4471") || !s.holds(bert) {
			t.Error("the backup should have bert alone")
		}
		if got := s.refresh(0); got.DatesWritten != 0 {
			t.Errorf("a refresh after the erasure: %+v", got)
		}
		other, _ = s.restore(0)
		if other.Import(0, s.WriteJSON("again.jsonl", clitest.Day(anna, 2, 40))).Documents.Outcomes["erased"] != 1 {
			t.Error("the restored database lets an erased day back in")
		}
	})
}

func TestRetractionReachesTheBackup(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.External(t), true)
	date := clitest.Ago(10).String()
	args := []string{"retract", anna, "--from", date, "--to", date, "--yes", "--reason", "wrong owner"}
	remount := s.unmount()
	s.Expect(1, args...).Says(t, "a backup could not be brought up to date")
	remount()
	s.Expect(0, args...)
	if s.holds(id(anna, 10)) || !s.holds(id(anna, 2)) {
		t.Error("the backup should lack the retracted day alone")
	}
}

func TestBackupOutOfReach(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.ExternalWithClock(t), false)
	remount := s.unmount()
	s.Expect(0, "hold", "add", bert, "--case", "c").Says(t, "cannot be reached", "The change is in force")
	s.Expect(1, "erase", anna, "--yes").Says(t, "backups that have not been rewritten")
	s.Expect(0, "report").Says(t, "cannot be reached")
	remount()
	s.Expect(0, "purge")
	if s.holds(anna) || clitest.JSON[struct{ ErasuresUnfinished int }](s.Crumbs, 0, "status").ErasuresUnfinished != 0 {
		t.Error("the purge did not finish the erasure")
	}

	s.Expect(0, "hold", "release", "--case", "c", "--yes")
	s.unmount()
	s.Clock.SetOffset(8 * 24 * time.Hour)
	s.Expect(0, "purge").Says(t, "cannot be reached")
	s.Expect(4, "status").Says(t, "1 OVERDUE")
	s.Expect(0, "backup", "forget", s.place, "--yes").Says(t, "without destroying its 3 days")
	s.Expect(0, "status")
	s.Expect(4, "report").Says(t, "Other copies were kept too long", "dropped without being destroyed")
}

func TestHoldAfterTheBackupKeepsItsDays(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.ExternalWithClock(t), true)
	s.Expect(0, "hold", "add", anna, "--case", "c")
	s.Expect(0, "hold", "add", bert, "--case", "d")
	s.Clock.SetOffset(8 * 24 * time.Hour)
	s.Expect(0, "hold", "release", "--case", "d", "--yes")
	_, got := s.restore(0)
	if got.Days != 5 || got.Expired != 1 || got.Missing != 0 {
		t.Errorf("restored %+v", got)
	}
	untouched := s.files(clitest.Ago(2).String())
	s.Expect(0, "purge")
	if s.holds(id(bert, 25)) || !s.holds(id(anna, 25)) {
		t.Error("the purge should have removed bert's expired day alone")
	}
	wantSame(t, s.files(clitest.Ago(2).String()), untouched)
	s.Expect(0, "report")
}

func TestDamageIsNeverCopied(t *testing.T) {
	t.Parallel()
	for name, statement := range map[string]string{
		"an edited row":       `UPDATE crumbs.tracking SET doc = jsonb_set(doc, '{thresholdM}', '7') WHERE id = '` + id(bert, 10) + `'`,
		"a deleted row":       `DELETE FROM crumbs.tracking WHERE id = '` + id(bert, 10) + `'`,
		"an emptied table":    `TRUNCATE crumbs.tracking`,
		"a cut in the policy": `UPDATE crumbs.settings SET grace_seconds = 7200`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(clitest.External(t), true)
			good := s.Table()
			s.SQL(statement)
			s.Run("purge")
			s.store(clitest.Day("E-3", 10, 5))
			if got := s.refresh(4); got.State != "frozen" || got.Days != 6 {
				t.Errorf("a refresh: %+v", got)
			}
			other := clitest.External(t)
			other.Run(append([]string{"restore", s.place}, s.keyFlags...)...)
			wantSame(t, other.Table(), good)

			erased := s.Run("erase", anna, "--yes")
			if s.holds(anna) || !s.holds(id(bert, 10)) {
				t.Errorf("the erasure should have removed anna alone:\n%s", erased.Output())
			}
			// With its rules in doubt, the backup cannot take the record of the erasure.
			if unfinished := strings.Contains(erased.Output(), "backups that have not"); unfinished != strings.Contains(name, "policy") {
				t.Errorf("the erasure says:\n%s", erased.Output())
			}
			s.Expect(0, "incident", "close", "--ref", "r", "--yes")
			s.refresh(0)
			other, _ = s.restore(0)
			wantSame(t, other.Table(), s.Table())
		})
	}
}

func TestStoppedRefreshLeavesTheLastBackup(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.External(t), false)
	states := [][]string{s.Table()}
	var more []day.Document
	for age := 1; age < 20; age++ {
		more = append(more, clitest.Day("E-3", age, 2000))
	}
	s.store(more...)
	states = append(states, s.Table())
	wantOneOf := func(states [][]string) {
		other, _ := s.restore(0)
		if got := other.Table(); len(got) == len(states[0]) {
			wantSame(t, got, states[0])
		} else {
			wantSame(t, got, states[len(states)-1])
		}
	}

	// A limit on the size of files fails a write as a full disk does.
	full := s.Command("backup", s.place)
	full.Path, full.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 8; exec "$@"`, "sh"}, full.Args...)
	if output, err := full.CombinedOutput(); err == nil || !strings.Contains(string(output), "too large") {
		t.Fatalf("on a full disk: %v, %s", err, output)
	}
	s.holds("") // nothing is left beside the backup
	wantOneOf(states[:1])

	for _, written := range []int{1, 12} {
		killAfter(t, s.Command("backup", s.place), func(before int) bool { return len(s.files("")) >= before+written }, len(s.files("")))
		wantOneOf(states)
	}
	s.Expect(0, "erase", "E-3", "--yes")
	if s.holds("E-3") {
		t.Error("an erasure left the files of a killed refresh")
	}
}

// killAfter kills a command once it has come far enough, unless it ends first.
func killAfter(t *testing.T, command *exec.Cmd, farEnough func(int) bool, from int) {
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for len(ended) == 0 && !farEnough(from) {
		time.Sleep(time.Millisecond)
	}
	_ = command.Process.Kill()
	<-ended
}

func TestBackupIsConsistentWhileImportsRun(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.External(t), false)
	var docs []day.Document
	for i := range 600 {
		docs = append(docs, clitest.Day("E-"+string(rune('a'+i/25)), 1+i%25, 300))
	}
	name, done := s.WriteJSON("many.jsonl", docs...), make(chan clitest.Result, 1)
	go func() { done <- s.Run("import", name) }()
	for again := true; again; again = len(done) == 0 {
		s.refresh(0)
		if _, got := s.restore(0); got.Missing != 0 {
			t.Errorf("the ledger and the days disagree: %+v", got)
		}
	}
	<-done
}

func TestPlacesThatAreRefused(t *testing.T) {
	t.Parallel()
	s, other := newSite(clitest.External(t), false), clitest.External(t)
	other.Expect(0, "migrate")
	other.Expect(1, "backup", s.place).Says(t, "is a backup of database")
	s.Expect(1, "backup", s.Dir).Says(t, "crumbs did not make it")
	s.Expect(0, "run", "--inbox", "inbox")
	s.Expect(2, "backup", "inbox/backup").Says(t, "inside an inbox")
	other.Expect(1, "restore", filepath.Join(s.Dir, "none")).Says(t, "there is no backup")
	s.Expect(1, "restore", s.place).Says(t, "not empty")
}

func TestForgetDestroysOnlyTheBackup(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.External(t), false)
	s.Write("backup/notes.txt", nil)
	before := s.files("")
	s.Expect(0, "backup", "forget", "backup").Says(t, "--yes")
	wantSame(t, s.files(""), before)
	s.Expect(0, "backup", "forget", "backup", "--yes")
	wantSame(t, s.files(""), []string{filepath.Join(s.place, "notes.txt")})
	s.Expect(0, "log").Says(t, "began a backup", "dropped a backup")
	s.Expect(0, "backup", "list").Says(t, "0 backups")
}
