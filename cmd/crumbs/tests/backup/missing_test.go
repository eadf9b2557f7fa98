package backup_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
)

func TestDaysOfAHoldThatTheBackupMissedCanStillBeRestored(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.ExternalWithClock(t), false)
	s.Expect(0, "run", "--inbox", "inbox", "--backup", s.place)
	hold := []string{"hold", "add", anna, "--case", "C-1"}
	remount := s.unmount()
	s.Expect(0, hold...)
	remount()
	s.Clock.SetOffset(10 * 24 * time.Hour)

	first := clitest.Private(t)
	first.Clock, first.Env = s.Clock, s.Env
	first.Expect(4, "restore", s.place, "--take-over").Says(t, "2 expired days", "restore once more")
	first.Expect(0, hold...)
	second, _ := s.restore(4, "--take-over")
	second.Expect(0, "incident", "close", "--ref", "R-1", "--yes")
	second.Expect(0, "purge")
	second.Expect(0, "verify")
	if ids := second.IDs(); !slices.Contains(ids, id(anna, 25)) || slices.Contains(ids, id(bert, 25)) {
		t.Errorf("the table has %q", ids)
	}
}

func TestTheBalanceAddsUpAfterARestoreHasLostADate(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.External(t), false)
	s.must(os.Remove(s.files(clitest.Ago(10).String())[0]))
	restored, _ := s.restore(3)
	restored.Expect(0, "verify").Says(t, "6 stored - 0 purged - 0 erased -2 settled in incidents or restores = 4 present")
}
