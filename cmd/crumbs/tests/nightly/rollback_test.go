package nightly_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestADatabaseThatWasRolledBackDestroysAndShowsNothing(t *testing.T) {
	t.Parallel()
	for _, witness := range []string{"inbox", "reports"} {
		t.Run(witness, func(t *testing.T) {
			t.Parallel()
			c := clitest.Private(t)
			c.Env = []string{"CRUMBS_INBOX=inbox", "CRUMBS_REPORT_DIR=reports", "CRUMBS_SETTLE=0s"}
			c.Expect(0, "run")
			c.Expect(0, "hold", "add", "E-held", "--case", "backfill")
			c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-held", 40, 3), clitest.Day("E-leaver", 2, 3)))
			c.Expect(0, "hold", "release", "--case", "backfill")
			database, snapshot := filepath.Join(c.DataDir, "private-db"), filepath.Join(c.DataDir, "snapshot")
			if out, err := exec.Command("cp", "-a", database, snapshot).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			c.Expect(0, "hold", "add", "E-held", "--case", "lawsuit")
			c.Expect(0, "erase", "E-leaver", "--yes")

			other := filepath.Join(c.Dir, map[string]string{"inbox": "reports", "reports": "inbox"}[witness])
			for _, err := range []error{os.RemoveAll(database), os.Rename(snapshot, database), os.Rename(other, other+"-away")} {
				if err != nil {
					t.Fatal(err)
				}
			}
			c.Expect(1, "purge").Says(t, "rolled back")
			if err := os.Rename(other+"-away", other); err != nil {
				t.Fatal(err)
			}
			for _, refused := range [][]string{{"get", "E-leaver"}, {"run"}, {"import", "a.jsonl"}} {
				c.Expect(1, refused...).Says(t, "rolled back")
			}
			c.Expect(4, "status")
			c.Expect(4, "report", "--json").Says(t, "rolled-back")

			// Until the hold is repeated, nothing says that it was not the leaver's.
			c.Expect(0, "erase", "E-leaver", "--yes").Says(t, "The erasure is held")
			c.Expect(0, "hold", "add", "E-held", "--case", "lawsuit").Says(t, "covers 1 stored day")
			c.Expect(0, "erase", "E-leaver", "--yes").Says(t, "Destroyed 1 stored day")
			c.Expect(0, "incident", "close", "--ref", "R-1").Says(t, "holds and erasures")
			c.Expect(0, "incident", "close", "--ref", "R-1", "--yes")
			c.Expect(0, "purge")
			c.Expect(0, "status")
			c.Expect(0, "verify")
			if ids := c.IDs(); len(ids) != 1 {
				t.Errorf("only the held day should be there, and the table has %v", ids)
			}
		})
	}
}

func TestALostHoldKeepsEveryoneEvenIfItComesToLightAfterTheIncident(t *testing.T) {
	s := newSite(t, clitest.Private)
	s.run(0, "--report-dir", "reports")
	s.Import(0, s.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 3)))
	database, snapshot := filepath.Join(s.DataDir, "private-db"), filepath.Join(s.DataDir, "snapshot")
	s.must(exec.Command("cp", "-a", database, snapshot).Run())
	// The reports see a purge that is lost, and only the inbox sees the hold.
	s.Expect(0, "purge")
	s.must(os.Rename(s.path("reports"), s.path("reports-away")))
	s.Expect(0, "hold", "add", "E-1", "--case", "lawsuit")
	s.must(errors.Join(os.RemoveAll(database), os.Rename(snapshot, database),
		os.Rename(s.path("reports-away"), s.path("reports")), os.Rename(s.path("inbox"), s.path("inbox-away"))))
	s.Expect(0, "incident", "close", "--ref", "R-1", "--yes").Says(t, "rolled-back")

	s.must(os.Rename(s.path("inbox-away"), s.path("inbox")))
	s.Expect(4, "status").Says(t, "rolled back", "1 in force")
	s.Expect(0, "incident", "close", "--ref", "R-2", "--yes")
	s.Expect(0, "erase", "E-1", "--yes")
	want(t, "days under the stand-in", len(s.IDs()), 1)

	// A stand-in that was released does not come back.
	standIn := regexp.MustCompile(`lost-hold-\w+`).FindString(s.Expect(0, "hold", "list").Stdout)
	s.Expect(0, "hold", "release", "--case", standIn, "--yes")
	s.Expect(0, "purge")
	want(t, "days after its release", len(s.IDs()), 0)
	s.Expect(0, "verify")
}
