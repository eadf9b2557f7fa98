package platform_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

type night struct {
	DryRun bool
	Purge  struct{ Expired int }
	Import struct {
		Files, Documents, Points struct{ Outcomes map[string]int }
	}
	Inbox struct{ Done, Failed, Waiting int }
}

// state describes the database and every file of an installation.
func state(c *clitest.Crumbs) []string {
	all := slices.Concat(c.Table(), c.SQL(`SELECT seq FROM crumbs.ledger_head`), c.SQL(`SELECT count(*) FROM crumbs.known_inputs`))
	for _, dir := range []string{c.Dir, c.DataDir} {
		err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				all = append(all, fmt.Sprint(path, info.Size(), info.ModTime()))
			}
			return err
		})
		if err != nil {
			c.T.Fatal(err)
		}
	}
	return all
}

func TestADryRunForeseesTheRunAndChangesNothing(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.WriteJSON("exports/a.jsonl", clitest.Day("E-1", 2, 5))
	run := []string{"run", "--inbox", "inbox", "--source", "exports", "--settle", "0s"}
	dryRun := append(slices.Clone(run), "--dry-run")

	if first := clitest.JSON[night](c, 0, dryRun...); first.Import.Documents.Outcomes["stored"] != 1 {
		t.Errorf("before the first run: %+v", first)
	}
	c.Expect(1, "status").Says(t, "no crumbs database")

	c.WriteJSON("exports/b.jsonl", clitest.Day("E-2", 20, 5))
	c.Expect(0, run...)
	c.Expect(0, "policy", "set", "--retention-days", "10", "--yes")
	c.WriteJSON("exports/c.jsonl", clitest.Day("E-3", 2, 5))
	c.WriteJSON("inbox/d.jsonl", clitest.Day("E-4", 2, 5))
	c.WriteJSON("inbox/e.jsonl.part", clitest.Day("E-5", 2, 5))
	c.Write("inbox/E-1/broken.gpx", []byte("<gpx><trk"))

	before := state(c)
	c.Expect(3, dryRun...).Says(t, "will destroy 1 expired day", "broken.gpx", "Nothing was changed")
	foreseen := clitest.JSON[night](c, 3, dryRun...)
	want(t, "the state after a dry run", state(c), before...)

	done := clitest.JSON[night](c, 3, run...)
	if done.Purge.Expired != 1 || done.Inbox.Done != 1 || done.Inbox.Failed != 1 || done.Inbox.Waiting != 1 || done.DryRun {
		t.Errorf("the run did %+v", done)
	}
	if done.DryRun = true; !reflect.DeepEqual(foreseen, done) {
		t.Errorf("foreseen: %+v\ndone:     %+v", foreseen, done)
	}

	c.Expect(1, append(dryRun, "--signing-key", "other.pem")...).Says(t, "signing key")
	other := clitest.External(t)
	other.Dir = c.Dir
	other.Expect(1, dryRun...).Says(t, "belongs to database")
}
