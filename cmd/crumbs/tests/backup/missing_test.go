package backup_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
)

func TestAHoldThatTheBackupMissedKeepsItsDaysThroughARestore(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.ExternalWithClock(t), false)
	s.Expect(0, "run", "--inbox", "inbox", "--backup", s.place)
	hold := []string{"hold", "add", anna, "--case", "C-1"}
	remount := s.unmount()
	s.Expect(0, hold...)
	remount()
	s.Clock.SetOffset(10 * 24 * time.Hour)

	restored, _ := s.restore(4, "--take-over")
	restored.Expect(0, "incident", "close", "--ref", "R-1", "--yes").Says(t, "hold release --case lost-hold-")
	restored.Expect(0, "purge")
	if ids := restored.IDs(); !slices.Contains(ids, id(anna, 25)) || !s.holds(id(anna, 25)) {
		t.Fatalf("the held day has left the table or the backup; the table has %q", ids)
	}
	restored.Expect(0, hold...)
	restored.Expect(0, "purge")
	restored.Expect(0, "verify")
	if ids := restored.IDs(); !slices.Contains(ids, id(anna, 25)) || slices.Contains(ids, id(bert, 25)) {
		t.Errorf("once the hold is repeated, the table has %q", ids)
	}
}

func TestTheBalanceAddsUpAfterARestoreHasLostADate(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.External(t), false)
	s.must(os.Remove(s.files(clitest.Ago(10).String())[0]))
	restored, _ := s.restore(3)
	restored.Expect(0, "verify").Says(t, "6 stored - 0 purged - 0 erased -2 settled in incidents or restores = 4 present")
}

func TestABackupThatIsAheadNeedsAttentionAfterTheIncidentToo(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.External(t), false)
	s.restore(0, "--take-over")
	s.Expect(0, "incident", "close", "--ref", "R-1", "--yes")
	s.Expect(4, "status").Says(t, "no purge can change it")
	s.Expect(0, "backup", "forget", s.place, "--yes")
	s.Expect(0, "status")
}

func TestACutThatWasUndoneStillAppliesToARestoreWhereThereAreGroups(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.External(t), false)
	s.Expect(0, "policy", "set", "--group", "DE", "--retention-days", "14", "--yes")
	s.Expect(0, "policy", "set", "--retention-days", "5", "--yes")
	s.Expect(0, "policy", "set", "--retention-days", "30", "--yes")
	restored, _ := s.restore(0)
	wantSame(t, restored.IDs(), []string{id(anna, 2), id(bert, 2)})
}

func TestAGroupsCutOnlyMayMakeAnUnreachableBackupOverdue(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.ExternalWithClock(t), false)
	s.Expect(0, "roster", "load", s.Write("roster.csv", []byte("Employee id,Group\n"+anna+",DE\n")), "--yes")
	remount := s.unmount()
	s.Run("policy", "set", "--group", "DE", "--retention-days", "1", "--yes")
	s.Run("purge")
	s.Clock.SetOffset(26 * time.Hour)
	s.Run("purge")
	s.Expect(4, "status")
	remount()
	s.Expect(0, "purge")
	s.Expect(0, "status")
	if s.holds(id(anna, 2)) || !s.holds(id(bert, 2)) {
		t.Error("the backup has the group's expired day, or has lost another's")
	}
	s.Expect(4, "report", "--json").Says(t, "maybe-overdue", `"verdict": "no-evidence"`)
}
