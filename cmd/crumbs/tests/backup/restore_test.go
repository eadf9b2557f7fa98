package backup_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
)

func TestMoveBetweenPrivateAndExternal(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.Private(t), false)
	receipt := clitest.JSON[struct{ Receipt string }](s.Crumbs, 0, "erase", anna, "--yes").Receipt
	s.Expect(0, "report", "--format", "json", "--out", "before.json")
	s.refresh(0)
	external, _ := s.restore(0, "--take-over")
	private := clitest.Private(t)
	private.Expect(0, "migrate")
	private.Expect(0, "restore", s.place).Says(t, "still a copy", "dropdb")
	for _, c := range []*clitest.Crumbs{external, private} {
		wantSame(t, c.Table(), s.Table())
		c.Expect(0, "verify", "--against", filepath.Join(s.Dir, "before.json"))
		c.Expect(0, "verify", "--receipt", receipt, "--employee", anna)
		c.Expect(0, "report").Says(t, map[*clitest.Crumbs]string{external: "restored from a backup", private: "of a drill"}[c])
	}
	// The first database has lost the backup to the second.
	before := s.files("")
	s.Expect(1, "backup", s.place).Says(t, "was rolled back")
	s.Run("backup", "forget", s.place, "--yes")
	wantSame(t, s.files(""), before)
	external.Expect(0, "backup", s.place)
}

// A table that is neither restored nor listed here would be lost without anyone noticing.
func TestEveryTableComesBack(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.External(t), false)
	s.Expect(0, "hold", "add", anna, "--case", "c", "--reason", "a court order")
	s.Expect(0, "erase", bert, "--yes")
	s.refresh(0)
	other, _ := s.restore(0)
	for _, table := range s.SQL(`SELECT relname FROM pg_class WHERE relnamespace = 'crumbs'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition
		AND relname NOT IN ('known_inputs', 'checks', 'backups', 'backup_summaries', 'ledger_head')`) {
		query := `SELECT (to_jsonb(t) - 'generation')::text FROM crumbs.` + table + ` t` // a restore starts a new generation
		has := map[string]bool{}
		for _, row := range other.SQL(query) {
			has[row] = true
		}
		for _, row := range s.SQL(query) {
			if !has[row] {
				t.Errorf("%s lacks a row", table)
			}
		}
	}
}

func TestExpiredDaysAreNeverWritten(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.ExternalWithClock(t), true)
	s.Expect(0, "policy", "set", "--retention-days", "12", "--yes")
	s.Clock.SetOffset(4 * 24 * time.Hour)
	other, got := s.restore(0)
	if got.Days != 2 || got.Expired != 4 || got.Missing != 0 {
		t.Errorf("restored %+v", got)
	}
	s.Expect(0, "purge")
	wantSame(t, other.Table(), s.Table())
	other.Expect(0, "verify")
	if s.holds(id(anna, 10)) {
		t.Error("the purge left a day that the shorter policy has ended")
	}
}

func TestDamagedFileCostsOnlyItsDate(t *testing.T) {
	plainAndEncrypted(t, clitest.External, func(t *testing.T, s *site) {
		cut, flipped := s.files(clitest.Ago(10).String())[0], s.files(clitest.Ago(25).String())[0]
		content, err := os.ReadFile(flipped)
		s.must(err)
		content[len(content)-9] ^= 1
		s.must(os.WriteFile(flipped, content, 0o600))
		for _, path := range []string{cut, s.files("manifest.json")[0], s.files("tables")[0], s.files("ledger")[0]} {
			s.must(os.Truncate(path, 100))
		}
		s.Expect(0, "status").Says(t, "missing or cut")
		other, got := s.restore(3)
		if len(got.Damaged) != 5 || got.Damaged[0].Name != filepath.Base(flipped) || got.Damaged[1].Date != clitest.Ago(10).String() || got.Missing != 4 {
			t.Errorf("restored %+v", got)
		}
		wantSame(t, other.IDs(), []string{id(anna, 2), id(bert, 2)})
		other.Expect(0, "verify")

		if again := s.refresh(0); len(again.Repaired) != 4 {
			t.Errorf("the next refresh: %+v", again)
		}
		other, _ = s.restore(0)
		wantSame(t, other.Table(), s.Table())
	})
}

func TestTakeOverImportsNewerFilesAgain(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.External(t), false)
	run := []string{"run", "--inbox", "inbox", "--settle", "0s"}
	s.Expect(0, run...)
	s.WriteJSON("inbox/older.jsonl", clitest.Day("E-3", 3, 5))
	s.Expect(0, append(run, "--backup", s.place)...).Says(t, "Backed up 7 days")
	s.WriteJSON("inbox/newer.jsonl", clitest.Day("E-4", 3, 5))
	s.Expect(0, run...)

	drill, got := s.restore(0)
	if got.Days != 7 || got.Missing != 1 {
		t.Errorf("the drill restored %+v", got)
	}
	before := s.files("")
	drill.Expect(1, run...).Says(t, "without --take-over")
	drill.Expect(1, "backup", s.place).Says(t, "without --take-over")
	drill.Expect(1, "erase", "E-4", "--yes")
	wantSame(t, s.files(""), before)

	// With other settings than the runs had, it is left to the next run.
	for zone, left := range map[string]int{"": 0, "Asia/Tokyo": 1} {
		copied := filepath.Join(t.TempDir(), "backup")
		s.must(os.CopyFS(copied, os.DirFS(s.place)))
		remount, other := s.unmount(), clitest.External(t)
		other.Dir, other.DataDir, other.Env = s.Dir, s.DataDir, []string{"CRUMBS_TIMEZONE=" + zone}
		got := clitest.JSON[restored](other, 0, "restore", copied, "--take-over")
		if other.Env = nil; got.Reimported.Done != 1-left || len(got.InboxesLeft) != left {
			t.Errorf("with the zone %q: %+v", zone, got)
		}
		other.Expect(0, run...)
		wantSame(t, other.Table(), s.Table())
		remount()
	}
}

func TestInterruptedRestoreCanOnlyBeRepeated(t *testing.T) {
	t.Parallel()
	s, other := newSite(clitest.External(t), false), clitest.External(t)
	conn, _ := other.Connect()
	killAfter(t, other.Command("restore", s.place), func(int) (begun bool) {
		s.must(conn.QueryRow(t.Context(), `SELECT to_regclass('crumbs.holds') IS NOT NULL`).Scan(&begun))
		return begun
	}, 0)
	if status := other.Run("migrate"); status.Code != 0 { // or else it had finished
		status.Says(t, "was interrupted")
		other.Expect(0, "restore", s.place)
	}
	wantSame(t, other.Table(), s.Table())
	other.Expect(0, "verify")
}

func TestBackupThatMissedAnErasureShowsNobody(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.External(t), false)
	s.Expect(0, "run", "--inbox", "inbox", "--backup", s.place)
	remount := s.unmount()
	s.Expect(1, "erase", anna, "--yes")
	remount()
	other, _ := s.restore(4, "--take-over")
	other.Expect(1, "get", anna, "--all").Says(t, "was rolled back")
	other.Run("erase", anna, "--yes")
	other.Expect(0, "incident", "close", "--ref", "r", "--yes")
	other.Expect(0, "purge")
	if s.holds(anna) {
		t.Error("the backup still has the erased days")
	}
}

// The backup in testdata was written in the first format, at schema version 2,
// with the clock set to 2020. It must never be written again.
func TestEarlierBackupIsRestored(t *testing.T) {
	t.Parallel()
	path, err := filepath.Abs("testdata/2020")
	if err != nil {
		t.Fatal(err)
	}
	c := clitest.External(t)
	if got := clitest.JSON[restored](c, 0, "restore", path); got.Days != 2 || got.Expired != 2 || got.Missing != 0 {
		t.Errorf("restored %+v", got)
	}
	wantSame(t, c.IDs(), []string{"track:2020-03-08:" + anna, "track:2020-03-09:" + anna})
	c.Expect(0, "verify")
}
