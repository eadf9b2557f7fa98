package export_test

import (
	"path/filepath"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
)

func TestTheDraftOfAKilledExportIsAManagedCopy(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("days.jsonl", clitest.Day("E-1", 3, 50), clitest.Day("E-2", 3, 50)))
	export(c, 0, "E-2")
	inFolder := func(pattern string) []string {
		paths, err := filepath.Glob(filepath.Join(c.Dir, "requests", pattern))
		must(t, err)
		return paths
	}
	c.Write("requests/letter.txt", nil)

	// The lock stops the export once it has begun its draft.
	conn, disconnect := c.Connect()
	_, err := conn.Exec(t.Context(), `BEGIN; LOCK TABLE crumbs.log IN EXCLUSIVE MODE`)
	must(t, err)
	stopped := c.Command("export", "E-1", "--out", "requests/E-1.zip")
	must(t, stopped.Start())
	for deadline := time.Now().Add(time.Minute); len(inFolder("*/*/.crumbs-draft-*")) == 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the export began no draft: %q", inFolder("*"))
		}
	}
	must(t, stopped.Process.Kill())
	_ = stopped.Wait()
	disconnect()

	c.Expect(0, "erase", "E-1", "--yes").Says(t, "The erasure is complete")
	if left := inFolder("*"); len(left) != 1 {
		t.Errorf("the erasure left %q", left)
	}
	c.Expect(0, "export", "E-2", "--out", "requests/E-2.zip")
	if left := inFolder("*"); len(left) != 3 || len(c.SQL(`SELECT path FROM crumbs.temp_folders`)) != 0 {
		t.Errorf("a whole export left %q", left)
	}
}
