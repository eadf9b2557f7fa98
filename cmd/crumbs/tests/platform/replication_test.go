package platform_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

// publisher starts a server that can have subscribers.
func publisher(t *testing.T) *pgtest.Server {
	server := pgtest.NewServer(t, "wal_level=logical")
	if at(t, server.URL()).SQL(`SELECT current_setting('server_version_num')::int < 150000`)[0] == "t" {
		t.Skip("column lists in publications need PostgreSQL 15")
	}
	return server
}

type erasure struct {
	State, Receipt string
	Remaining      []struct{ Place string }
}

func findings(c *clitest.Crumbs, exitCode int) (codes []string) {
	c.T.Helper()
	for _, finding := range clitest.JSON[struct{ Findings []struct{ Code string } }](c, exitCode, "report").Findings {
		codes = append(codes, finding.Code)
	}
	return codes
}

func TestASubscriberFollowsExactly(t *testing.T) {
	t.Parallel()
	c := at(t, publisher(t).URL())
	warehouse := asAdmin(at(t, pgtest.NewServer(t, "wal_retrieve_retry_interval=100ms").URL()))
	c.Import(0, c.WriteJSON("first.jsonl", clitest.Day("E-1", 2, 2000), clitest.Day("E-2", 2, 2000), clitest.Day("E-3", 20, 5), clitest.Day("E-4", 20, 5)))
	setUp := sqlBlocks(t, "replication.md")
	c.SQL(setUp[0])
	replicator, replicatorURL := pgtest.Reader(t, c.URL)
	asAdmin(c).SQL(`ALTER ROLE ` + replicator + ` REPLICATION BYPASSRLS;
		GRANT USAGE ON SCHEMA crumbs TO ` + replicator + `; GRANT SELECT (id, doc, expires_at) ON crumbs.tracking TO ` + replicator)
	table, subscription, _ := strings.Cut(setUp[1], "CREATE SUBSCRIPTION")
	warehouse.SQL(table)
	warehouse.SQL("CREATE SUBSCRIPTION" + strings.Replace(subscription, "postgres://replicator@db.example.com/fleet", replicatorURL, 1))

	const rows = `SELECT concat_ws(' ', id, expires_at, md5(doc::text)) FROM crumbs.tracking ORDER BY id COLLATE "C"`
	follows := func(what string, employees ...string) {
		t.Helper()
		want(t, "stored after "+what, c.SQL(`SELECT split_part(id, ':', 3) FROM crumbs.tracking ORDER BY 1`), employees...)
		eventually(t, "the subscriber to follow "+what, func() bool { return slices.Equal(warehouse.SQL(rows), c.SQL(rows)) })
	}
	follows("the first copy", "E-1", "E-2", "E-3", "E-4")
	c.Import(0, c.WriteJSON("more.jsonl", clitest.Day("E-2", 2, 2500), clitest.Day("E-5", 15, 5), clitest.Day("E-6", 3, 5)))
	follows("an import", "E-1", "E-2", "E-3", "E-4", "E-5", "E-6")

	// One date keeps a survivor, and another is emptied and dropped.
	c.Expect(0, "hold", "add", "E-4", "--case", "C-1")
	c.Expect(0, "policy", "set", "--retention-days", "10", "--yes")
	c.Expect(0, "purge")
	follows("a purge", "E-1", "E-2", "E-4", "E-6")

	c.Import(0, c.WriteJSON("wrong.jsonl", clitest.Day("E-7", 2, 5)))
	c.Expect(0, "retract", "E-7", "--from", clitest.Ago(3).String(), "--to", clitest.Ago(1).String(), "--yes")
	follows("a retraction", "E-1", "E-2", "E-4", "E-6")

	// On a loaded machine the subscriber may need longer than erase waits.
	started := time.Now()
	if result := c.Run("erase", "E-1", "--yes"); result.Code == 0 {
		want(t, "erased days on the subscriber", warehouse.SQL(`SELECT id FROM crumbs.tracking WHERE id LIKE '%:E-1'`))
	} else if time.Since(started) < 5*time.Second {
		t.Errorf("erase did not wait for the subscriber:\n%s", result.Output())
	}
	follows("an erasure", "E-2", "E-4", "E-6")

	warehouse.SQL(`ALTER SUBSCRIPTION crumbs DISABLE`)
	eventually(t, "the slot to be idle", func() bool { return c.SQL(`SELECT bool_or(active) FROM pg_replication_slots`)[0] == "f" })
	stuck := clitest.JSON[erasure](c, 1, "erase", "E-2", "--yes")
	if stuck.State != "unfinished" || len(stuck.Remaining) != 1 || stuck.Remaining[0].Place != "subscribers" {
		t.Errorf("with the subscriber stopped, the erasure is %+v", stuck)
	}
	c.Expect(0, "purge")
	c.Expect(4, "verify", "--receipt", stuck.Receipt).Says(t, "replication slots")
	if !slices.Contains(findings(c, 0), "erasure-unfinished") {
		t.Error("the report does not know that the erasure is unfinished")
	}
	warehouse.SQL(`ALTER SUBSCRIPTION crumbs ENABLE`)
	eventually(t, "the receipt to be complete", func() bool { return c.Run("verify", "--receipt", stuck.Receipt).Code == 0 })
	follows("the late erasure", "E-4", "E-6")
	want(t, "the subscriber's errors", warehouse.SQL(`SELECT apply_error_count + sync_error_count FROM pg_stat_subscription_stats`), "0")
	if codes := findings(c, 0); slices.Contains(codes, "erasure-unfinished") {
		t.Errorf("the report still has %v", codes)
	}
	c.Expect(0, "verify")
}

func TestForeignPublications(t *testing.T) {
	t.Parallel()
	server := publisher(t)
	const viaRoot = ` WITH (publish_via_partition_root)`
	for name, covers := range map[string]string{
		"all tables":        `ALL TABLES`,
		"all through roots": `ALL TABLES` + viaRoot,
		"the schema":        `TABLE public.vans, TABLES IN SCHEMA crumbs`,
		"every column":      `TABLE public.vans, crumbs.tracking` + viaRoot,
		"not by the root":   `TABLE public.vans, crumbs.tracking`,
		"no key":            `TABLE public.vans, crumbs.tracking (doc)` + viaRoot,
		"a row filter":      `TABLE public.vans, crumbs.tracking (id, doc, expires_at) WHERE (point_count > 0)` + viaRoot,
		"no deletes":        `TABLE public.vans, crumbs.tracking (id, doc, expires_at) WITH (publish_via_partition_root, publish = 'insert, update')`,
		"the secret too":    `TABLE public.vans, crumbs.settings, crumbs.tracking (id, doc, expires_at)` + viaRoot,
	} {
		t.Run(name, func(t *testing.T) {
			c := at(t, server.URL())
			admin := asAdmin(c)
			c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 5), clitest.Day("E-2", 2, 5)))
			admin.SQL(`CREATE TABLE public.vans (id int PRIMARY KEY); CREATE PUBLICATION "Ware house" FOR ` + covers)

			c.Expect(0, "backfill", c.WriteJSON("b.jsonl", clitest.Day("E-3", 2, 5)))
			c.Expect(0, "erase", "E-1", "--yes")
			c.Expect(0, "purge")
			want(t, "employees", c.SQL(`SELECT split_part(id, ':', 3) FROM crumbs.tracking ORDER BY 1`), "E-2", "E-3")
			if codes := findings(c, 4); !slices.Contains(codes, "foreign-publication") {
				t.Errorf("the report has only %v", codes)
			}

			// Only its owner may change a publication.
			admin.Expect(0, "incident", "close", "--ref", "INC-1", "--yes").Says(t, `"Ware house"`)
			c.Expect(0, "verify")
			var left []string
			if !strings.HasPrefix(covers, "ALL") {
				left = []string{"vans"}
			}
			want(t, "published tables", c.SQL(`SELECT tablename FROM pg_publication_tables`), left...)
		})
	}

	t.Run("a slot proves nothing beside one", func(t *testing.T) {
		c, elsewhere := at(t, server.URL()), asAdmin(at(t, server.URL()))
		c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 5), clitest.Day("E-2", 2, 5)))
		elsewhere.SQL(`SELECT pg_create_logical_replication_slot('of_another_database', 'pgoutput')`)
		c.Expect(0, "erase", "E-1", "--yes")

		c.SQL(`CREATE PUBLICATION inserts FOR TABLE crumbs.tracking (id, doc, expires_at) WITH (publish_via_partition_root, publish = 'insert')`)
		asAdmin(c).SQL(`SELECT pg_create_logical_replication_slot('own', 'pgoutput')`)
		erased := clitest.JSON[erasure](c, 1, "erase", "E-2", "--yes")
		asAdmin(c).SQL(`SELECT pg_replication_slot_advance('own', pg_current_wal_lsn())`)
		c.Expect(4, "verify", "--receipt", erased.Receipt).Says(t, "publications")
		c.Expect(0, "incident", "close", "--ref", "INC-1", "--yes")
		c.Expect(0, "verify", "--receipt", erased.Receipt)
	})
}

func TestALaggingSlotCountsOnceForAPersonWithTwoIDs(t *testing.T) {
	t.Parallel()
	c := at(t, publisher(t).URL())
	c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 5), clitest.Day("T-1", 9, 5)))
	c.Expect(0, "roster", "load", c.Write("roster.csv", []byte("Employee id,Former ids\nE-1,T-1\n")), "--yes")
	asAdmin(c).SQL(`SELECT pg_create_logical_replication_slot('own', 'pgoutput')`)
	c.Expect(1, "erase", "E-1", "--yes").Says(t, "have not passed the erasure: 1")
	c.Expect(0, "status").Says(t, "1 unfinished")
}

// Under a publication, PostgreSQL refuses to update or delete in a table that has none.
func TestEveryTableHasAPrimaryKey(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Expect(0, "backfill", c.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 5)))
	const tables = `SELECT relname FROM pg_class c WHERE relnamespace = 'crumbs'::regnamespace AND relkind IN ('r', 'p')`
	if all := c.SQL(tables); !slices.Contains(all, "river_job") || !slices.Contains(all, fmt.Sprint("tracking_", clitest.Ago(2).UTC().Format("20060102"))) {
		t.Fatalf("the queue's tables or the partition are not among %v", all)
	}
	want(t, "tables without a primary key", c.SQL(tables+` AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)`))
}
