package roster_test

import (
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestAPurgesPreviewCountsTheLeaversWhoseEntriesGo(t *testing.T) {
	t.Parallel()
	const listed = "E-9,,,,,,,,\n"
	c := migrated(clitest.External(t))
	load(c, listed+"E-old,,,,,,,,\nE-recent,,,,,,,,\nE-held,,,,,,,,\n")
	c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-old", 20, 3), clitest.Day("E-recent", 20, 3), clitest.Day("E-recent", 2, 3), clitest.Day("E-held", 20, 3)))
	c.Expect(0, "hold", "add", "E-held", "--case", "open")
	load(c, listed)
	entries := func(args ...string) int {
		return clitest.JSON[struct{ RosterEntries int }](c, 0, args...).RosterEntries
	}
	want(t, "while all have live days", entries("purge", "--dry-run"), "0")
	setPolicy(c, "--retention-days", "10")
	want(t, "the preview and the purge", []int{entries("purge", "--dry-run"), entries("purge")}, "[1 1]")
}
