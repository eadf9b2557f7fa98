package backfill_test

import (
	"path/filepath"
	"syscall"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func removed(c *clitest.Crumbs, args ...string) int {
	c.T.Helper()
	return clitest.JSON[struct{ BackfillsRemoved int }](c, 0, args...).BackfillsRemoved
}

func TestErasuresAndPurgesSayThatAPausedBackfillGoes(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	writeTrack(c, "a.gpx", 2)
	pause(c, "a.gpx", "--employee", "E-2")
	pause(c, "a.gpx", "--employee", "E-1")
	equal(t, "for a stranger", removed(c, "erase", "NOBODY-1"), 0)
	c.Expect(0, "erase", "E-1").Says(t, "would destroy the progress of 1 paused backfill")
	c.Expect(0, "erase", "E-1", "--yes").Says(t, "Destroyed the progress of 1 paused backfill")

	equal(t, "before it is abandoned", removed(c, "purge", "--dry-run"), 0)
	c.SQL(`UPDATE crumbs.backfills SET active_at = now() - interval '8 days'`)
	equal(t, "the preview, the purge and the next", []int{removed(c, "purge", "--dry-run"), removed(c, "purge"), removed(c, "purge")}, []int{1, 1, 0})
}

func TestAPreviewDoesNotPromiseToRemoveARunningBackfill(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	check(t, syscall.Mkfifo(filepath.Join(c.Dir, "slow.gpx"), 0o600))
	p := start(c, backfill("slow.gpx", "--employee", employee(3))...)
	awaitBusy(c, 1)
	equal(t, "while it runs", removed(c, "erase", employee(3)), 0)
	p.kill()
	eventually(t, "a preview that counts the killed backfill", func() bool { return removed(c, "erase", employee(3)) == 1 })
}
