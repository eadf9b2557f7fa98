package backup_test

import (
	"os"
	"path/filepath"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

// The packaged settings keep the inbox in the data folder, beside the key and the reports.
func TestDestroyingAPrivateDatabaseAsAdvisedLosesNothingElse(t *testing.T) {
	t.Parallel()
	s := newSite(clitest.Private(t), false)
	inbox := filepath.Join(s.DataDir, "inbox")
	run := []string{"run", "--inbox", inbox, "--settle", "0s"}
	s.Expect(0, append(run, "--backup", s.place)...)
	upload, err := os.ReadFile(filepath.Join(s.Dir, s.WriteJSON("newer.jsonl", clitest.Day("E-NEWER", 3, 5))))
	s.must(err)
	s.must(os.WriteFile(filepath.Join(inbox, "newer.jsonl"), upload, 0o600))
	s.Expect(0, run...)
	before := s.IDs()

	s.Expect(1, "restore", s.place, "--take-over").Says(t, "delete only `private-db`")
	s.must(os.RemoveAll(filepath.Join(s.DataDir, "private-db")))
	s.Expect(0, "restore", s.place, "--take-over")
	wantSame(t, s.IDs(), before)
	s.Expect(0, run...)
}
