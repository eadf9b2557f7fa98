package retention_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/importers/scratch"
	"crumbs/model/day"
	"crumbs/pg/pgtest"
)

type erasure struct{ State, Receipt string }

// wantState asks the receipt and the report, which must agree.
func wantState(c *clitest.Crumbs, receipt, state string) {
	c.T.Helper()
	code := map[string]int{"complete": 0, "held": 0, "unfinished": 4}[state]
	if got := clitest.JSON[erasure](c, code, "verify", "--receipt", receipt); got.State != state {
		c.T.Errorf("the receipt says %s, want %s", got.State, state)
	}
	listed := clitest.JSON[struct{ Period struct{ Erasures []erasure } }](c, 0, "report").Period.Erasures
	if len(listed) != 1 || listed[0].State != state {
		c.T.Errorf("the report lists %v, want one that is %s", listed, state)
	}
}

// analyst gives what a role with the documented grants can read.
func analyst(c *clitest.Crumbs) (employees func() []string) {
	role, url := pgtest.Reader(c.T, c.URL)
	c.SQL(`GRANT USAGE ON SCHEMA crumbs TO ` + role + `; GRANT SELECT (id, doc, expires_at) ON crumbs.tracking TO ` + role)
	return func() (seen []string) {
		conn, err := pgx.Connect(c.T.Context(), url)
		if err == nil {
			defer conn.Close(context.Background())
			err = conn.QueryRow(c.T.Context(), `SELECT array(SELECT doc ->> 'employeeId' FROM crumbs.tracking ORDER BY id)`).Scan(&seen)
		}
		if err != nil {
			c.T.Fatal(err)
		}
		return seen
	}
}

func TestAHeldErasureIsHiddenAndAPurgeCompletesIt(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("Ä-1", 4, 3), clitest.Day("ä-1", 3, 3), clitest.Day("E-2", 2, 3)))
	visible := analyst(c)
	c.Expect(0, "hold", "add", "--everyone", "--case", "C").Says(t, "covers 3 stored days")
	got := clitest.JSON[erasure](c, 0, "erase", "Ä-1", "--yes")
	wantState(c, got.Receipt, "held")
	c.Expect(0, "purge")
	if seen := visible(); got.State != "held" || !slices.Equal(seen, []string{"E-2"}) || c.Expect(0, "get", "Ä-1").Stdout != "" {
		t.Errorf("the erasure is %s, and SQL shows %v", got.State, seen)
	}
	c.Expect(0, "get", "Ä-1", "--include-held").Says(t, `"employeeId":"Ä-1"`)
	c.Expect(0, "verify", "--receipt", got.Receipt, "--employee", "ä-1")
	c.Expect(4, "verify", "--receipt", got.Receipt, "--employee", "E-2").Says(t, "another employee")

	c.Expect(0, "hold", "release", "--case", "C")
	wantState(c, got.Receipt, "unfinished")
	c.Expect(0, "purge")
	wantState(c, got.Receipt, "complete")
	c.Import(0, c.WriteJSON("b.jsonl", clitest.Day("Ä-1", -2, 3)))
	if seen := visible(); !slices.Equal(seen, []string{"E-2", "Ä-1"}) {
		t.Errorf("a day after the erasure must show, and SQL shows %v", seen)
	}
}

func TestALockedErasureIsHiddenAndUnfinished(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"ACCESS SHARE", "ACCESS EXCLUSIVE"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			c := clitest.External(t)
			c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 3, 3), clitest.Day("E-1", 2, 3)))
			visible := analyst(c)
			conn, _ := c.Connect()
			execute(t, conn, `BEGIN; LOCK `+partition(3)+` IN `+mode+` MODE`)
			got := clitest.JSON[erasure](c, 1, "erase", "e-1", "--yes")
			execute(t, conn, `ROLLBACK`)
			if seen := visible(); got.State != "unfinished" || len(seen) > 0 || len(c.IDs()) != 1 {
				t.Errorf("the erasure is %s, SQL shows %v, and the table has %v", got.State, seen, c.IDs())
			}
			wantState(c, got.Receipt, "unfinished")
			c.Expect(0, "purge")
			wantState(c, got.Receipt, "complete")
		})
	}
}

func TestASecondErasureHidesNoLateness(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 3, 3)))
	c.Expect(0, "policy", "set", "--grace", "1s", "--yes")
	c.Expect(0, "hold", "add", "E-1", "--case", "C")
	c.Expect(0, "erase", "E-1", "--yes")
	c.Expect(0, "hold", "release", "--case", "C")
	time.Sleep(2 * time.Second)
	c.Expect(0, "erase", "E-1", "--yes")
	c.Expect(4, "report", "--json").Says(t, "days-overdue")
	c.Expect(0, "verify")
}

func TestSeveralIDsAndNearSpellings(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	kept := clitest.Day("00417", 2, 3)
	c.Import(0, c.WriteJSON("a.jsonl", kept, clitest.Day("E-1", 2, 3), clitest.Day("E-2", 2, 3), clitest.Day("E-2", 3, 3)))
	c.Expect(0, "get", "417").Says(t, `"00417"`)
	c.Expect(1, "erase", "E-1", "417", "--yes").Says(t, "nothing was erased", `"00417"`)
	c.Expect(0, "hold", "add", "417", "--case", "C").Says(t, "covers 0 stored days", `"00417"`)

	all := clitest.JSON[struct{ Erasures []erasure }](c, 0, "erase", "E-1", "417", "E-2", "e-2", "--exact", "--yes").Erasures
	wantIDs(c, kept)
	for i, employee := range []string{"E-1", "417", "E-2"} {
		c.Expect(0, "verify", "--receipt", all[i].Receipt, "--employee", employee).Says(t, "is complete")
	}
	c.Expect(0, "verify")
}

func TestAHoldThatWouldProtectNothingIsRefused(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Expect(1, "hold", "add", "E-1", "--case", "C").Says(t, "no crumbs database")
	c.Expect(0, "migrate")
	future := []string{"hold", "add", "E-1", "--case", "C", "--from", clitest.Ago(-365).String()}
	c.Expect(1, future...).Says(t, "in the future")
	c.Expect(0, append(future, "--yes")...)
}

func TestAStuckImportHoldsUpOnlyItsOwnDate(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	storeExpired(c, []day.Document{clitest.Day("E-1", 40, 3), clitest.Day("E-1", 41, 3), expired(clitest.Day("E-1", 2, 3))})
	// This stops the import in the middle of its batch.
	conn, _ := c.Connect()
	execute(t, conn, `BEGIN; LOCK `+partition(2)+` IN SHARE MODE`)
	stuck := c.Command("import", c.WriteJSON("b.jsonl", clitest.Day("E-2", 2, 3)))
	if err := stuck.Start(); err != nil {
		t.Fatal(err)
	}
	awaitLockWait(t, conn)
	c.Expect(0, "hold", "add", "E-3", "--case", "C")
	c.Expect(1, "purge").Says(t, "Destroyed 2 expired days", "holds a lock: PostgreSQL process", "(crumbs, in a transaction")
	execute(t, conn, `ROLLBACK`)
	if err := stuck.Wait(); err != nil {
		t.Fatal(err)
	}
	c.Expect(0, "purge").Says(t, "Destroyed 1 expired day")
}

func TestTemporaryFilesOfKilledImportsCount(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Expect(0, "migrate")
	host, _ := os.Hostname()
	left := filepath.Join(t.TempDir(), "crumbs-scratch-"+strconv.Itoa(os.Geteuid())+"-1") // not in this TMPDIR
	if err := os.Mkdir(left, 0o700); err != nil {
		t.Fatal(err)
	}
	c.SQL(`INSERT INTO crumbs.temp_folders (host, path, parent) VALUES ('` + host + `', '` + left + `', ''), ('elsewhere', '/gone', '')`)
	got := clitest.JSON[erasure](c, 1, "erase", "E-1", "--yes")
	if _, err := os.Stat(left); !os.IsNotExist(err) {
		t.Errorf("the folder on this host is still there: %v", err)
	}
	wantState(c, got.Receipt, "unfinished")
	c.Expect(0, "purge", "--forget-temp-files").Says(t, "Forgot 1 temporary folder")
	wantState(c, got.Receipt, "complete")
}

func TestATemporaryFolderIsGoneOnlyIfItsParentIsSeen(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Expect(0, "migrate")
	host, _ := os.Hostname()
	temp := filepath.Dir(filepath.Join(c.Dir, c.Write("tmp/other", nil)))
	path := filepath.Join(temp, "crumbs-scratch-0-1")
	parent, err := scratch.ParentOf(path)
	if err != nil {
		t.Fatal(err)
	}
	c.SQL(`INSERT INTO crumbs.temp_folders (host, path, parent) VALUES ('` + host + `', '` + path + `', '` + string(parent) + `')`)

	// A service with a private /tmp has another folder at the same path.
	if err := errors.Join(os.Rename(temp, temp+"-real"), os.Mkdir(temp, 0o700)); err != nil {
		t.Fatal(err)
	}
	receipt := clitest.JSON[erasure](c, 1, "erase", "E-1", "--yes").Receipt
	if err := errors.Join(os.Remove(temp), os.Rename(temp+"-real", temp)); err != nil {
		t.Fatal(err)
	}
	c.Expect(0, "purge")
	wantState(c, receipt, "complete")
}
