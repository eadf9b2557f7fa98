package nightly_test

import (
	"os"
	"os/exec"
	"path/filepath"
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

			// The erasure must not take the expired day, whose hold is yet to be repeated.
			c.Expect(0, "erase", "E-leaver", "--yes").Says(t, "Destroyed 1 stored day")
			c.Expect(0, "hold", "add", "E-held", "--case", "lawsuit").Says(t, "covers 1 stored day")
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
