package retention_test

import (
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
	"crumbs/pg/pgtest"
)

func TestExpiredDaysAreHiddenBeforeAnyPurge(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-2", 1, 3)))
	storeExpiring(c, clitest.Day("E-1", 1, 3), 0)
	if out := c.Expect(0, "get", "E-1", "--all", "--include-held").Stdout; out != "" {
		t.Errorf("get shows %s", out)
	}
	role, url := pgtest.Reader(t, c.URL)
	c.SQL(`GRANT USAGE ON SCHEMA crumbs TO ` + role + `; GRANT SELECT ON ALL TABLES IN SCHEMA crumbs TO ` + role)
	reader := *c
	reader.URL = url
	for _, table := range []string{"crumbs.tracking", partition(1)} {
		if seen := reader.SQL(`SELECT id FROM ` + table); len(seen) != 1 || len(c.IDs()) != 2 {
			t.Errorf("%s shows %v", table, seen)
		}
	}
	if got := clitest.JSON[purged](c, 0, "purge", "--dry-run"); got.Expired != 1 || len(c.IDs()) != 2 {
		t.Errorf("a dry run: %+v", got)
	}
}

func TestAPartThatWouldLiveLongerDoesNotReviveAnExpiredDay(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	storeExpired(c, []day.Document{expired(clitest.Day("E-1", 1, 3))})
	if got := c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 1, 9))).Documents.Outcomes; got["expired"] != 1 {
		t.Errorf("got %v", got)
	}
	c.Expect(0, "purge")
	wantIDs(c)
}

func TestALockedDateIsLeftAndTheRestIsPurged(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"ACCESS SHARE", "ACCESS EXCLUSIVE"} { // the first is pg_dump's
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			c := clitest.External(t)
			storeExpired(c, []day.Document{clitest.Day("E-1", 40, 3), clitest.Day("E-1", 41, 3), clitest.Day("E-1", 42, 3)})
			conn, _ := c.Connect()
			execute(t, conn, `BEGIN; LOCK `+partition(41)+` IN `+mode+` MODE`)
			c.Expect(1, "purge").Says(t, "Destroyed 2 expired days", "Left on disk", clitest.Ago(41).String(), "holds a lock")
			execute(t, conn, `ROLLBACK`)
			c.Expect(0, "purge").Says(t, "Destroyed 1 expired day")
			if left := c.SQL(`SELECT inhrelid::regclass FROM pg_inherits`); len(left) != 0 {
				t.Errorf("partitions are left: %v", left)
			}
		})
	}
}

func TestALatePurgeStaysOnRecord(t *testing.T) {
	t.Parallel()
	for name, remedy := range map[string][]string{
		"purge":             {"purge"},
		"hold":              {"hold", "add", "E-1", "--case", "C"},
		"longer grace":      {"policy", "set", "--grace", "25h", "--yes"},
		"shorter retention": {"policy", "set", "--retention-days", "29", "--yes"},
		"erasure":           {"erase", "E-1", "--yes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := clitest.External(t)
			c.Expect(0, "migrate")
			c.Expect(0, "policy", "set", "--grace", "1s", "--yes")
			storeExpiring(c, clitest.Day("E-1", 1, 3), 2*time.Second)
			c.Expect(4, "report")
			c.Expect(0, remedy...)
			c.Expect(4, "report")
			c.Expect(0, "verify")
			if name == "purge" {
				if late := c.SQL(`SELECT body #>> '{delay,worstSeconds}' FROM crumbs.ledger WHERE body #>> '{delay,late,count}' = '1'`); len(late) != 1 || late[0] == "0" {
					t.Errorf("the ledger has delays of %v", late)
				}
			}
		})
	}
}

func TestShorteningRetentionPreviewsAndPullsDaysIn(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	young, held := clitest.Day("E-1", 2, 900), clitest.Day("E-2", 20, 3)
	c.Import(0, c.WriteJSON("a.jsonl", young, held, clitest.Day("E-1", 20, 3)))
	c.Expect(0, "hold", "add", "E-2", "--case", "C")
	type change struct{ PulledIn, ExpireNow, KeptByHold int }
	expiry := func() string {
		return c.SQL(`SELECT expires_at::date - '` + young.ID.Date.String() + `' FROM ` + partition(2))[0]
	}
	c.SQL(`ALTER ROLE CURRENT_USER SET timezone = 'UTC'`)

	if got := clitest.JSON[change](c, 0, "policy", "set", "--retention-days", "7"); got != (change{3, 2, 1}) || expiry() != "30" {
		t.Errorf("the preview gave %+v, and left %s days", got, expiry())
	}
	c.Expect(0, "policy", "set", "--retention-days", "7", "--yes")
	c.Expect(0, "report") // days that were cut short are not overdue at once
	c.Expect(0, "purge")
	wantIDs(c, young, held)
	c.Import(0, "a.jsonl", "--timezone", "UTC")
	wantIDs(c, young, held)

	c.Expect(0, "policy", "set", "--retention-days", "60", "--yes")
	if expiry() != "7" || !strings.Contains(c.Expect(0, "policy", "show").Stdout, "60") {
		t.Errorf("the day is kept for %s days", expiry())
	}
	c.Expect(0, "verify")
}
