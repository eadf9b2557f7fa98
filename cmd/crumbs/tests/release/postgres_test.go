package release_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

func TestThePrivateDatabaseMovesToANewerPostgreSQL(t *testing.T) {
	t.Parallel()
	older, newer := pgtest.TwoMajorVersions(t)
	c := clitest.Private(t)
	c.Env = []string{"CRUMBS_PG_BIN=" + older}
	c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 900), clitest.Day("E-2", 3, 5)))
	c.Expect(0, "hold", "add", "E-1", "--case", "C")
	c.Expect(0, "report", "--out", "before.html")
	before := c.Expect(0, "get", "E-1").Stdout
	files := func() (names []string) {
		entries, _ := os.ReadDir(filepath.Join(c.DataDir, "private-db"))
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return names
	}
	filesBefore := files()

	c.Env = []string{"CRUMBS_PG_BIN=" + newer, "PATH=" + older + ":" + os.Getenv("PATH")}
	c.Expect(0, "status").Says(t, "--upgrade-postgres")
	moved := clitest.JSON[struct{ PostgresFrom, PostgresTo int }](c, 0, "migrate", "--upgrade-postgres")
	if moved.PostgresTo <= moved.PostgresFrom || !slices.Equal(files(), filesBefore) {
		t.Errorf("moved %+v; the folder had %v and has %v", moved, filesBefore, files())
	}

	c.Env = []string{"CRUMBS_PG_BIN=" + newer}
	if after := c.Expect(0, "get", "E-1").Stdout; after != before {
		t.Error("the day has changed")
	}
	c.Expect(0, "verify", "--against", "before.html")
	c.Expect(0, "hold", "list").Says(t, "E-1")
	c.Expect(0, "erase", "E-2", "--yes")
	c.Expect(0, "migrate", "--upgrade-postgres").Says(t, "already")
}

func TestMissingProgramsNameBothWaysOut(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	c.Expect(0, "migrate")
	if err := os.WriteFile(filepath.Join(c.DataDir, "private-db", "data", "PG_VERSION"), []byte("99\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	c.Expect(1, "purge").Says(t, "PostgreSQL 99", "--upgrade-postgres", "crumbs restore")
}
