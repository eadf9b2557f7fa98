package export_test

import (
	"path/filepath"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestAPackageStaysOutOfInboxesAndBackups(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("days.jsonl", clitest.Day("E-1", 3, 5)))
	c.Expect(0, "run", "--inbox", "inbox", "--backup", "backup")
	c.Write("inbox/E-2/notes.txt", nil)
	for out, cause := range map[string]string{"inbox/a.zip": "an inbox", "inbox/E-2/a.zip": "an inbox", "backup/a.zip": "a backup"} {
		c.Expect(2, "export", "E-1", "--out", out).Says(t, "inside "+cause)
		if left, _ := filepath.Glob(filepath.Join(c.Dir, out+"*")); len(left) > 0 {
			t.Errorf("the refused export left %q", left)
		}
	}
	c.Expect(0, "export", "E-1", "--out", "backup.zip")
}
