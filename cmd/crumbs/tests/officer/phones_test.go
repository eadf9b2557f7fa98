package officer_test

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg/pgtest"
)

// writePhone exports days of these ages, then has SQLite run the statement on their table.
func writePhone(c *clitest.Crumbs, name, employee, edit string, ages ...int) string {
	c.T.Helper()
	var docs []day.Document
	for _, age := range ages {
		docs = append(docs, clitest.Day(employee, age, 3))
	}
	path := c.WritePhone(name+".cblite2", docs...)
	if edit != "" {
		conn, err := sqlite3.Open(filepath.Join(c.Dir, path, "db.sqlite3"))
		if err == nil {
			err = errors.Join(conn.Exec(fmt.Sprintf(edit, `"kv_.field.tracking"`)), conn.Close())
		}
		if err != nil {
			c.T.Fatal(err)
		}
	}
	return path
}

const noExpiry = `UPDATE %s SET expiration = NULL`

func phonesOf(c *clitest.Crumbs, args ...string) map[string][]listedPhone {
	c.T.Helper()
	byEmployee := map[string][]listedPhone{}
	for _, e := range list(c, args...) {
		byEmployee[e.Employee] = e.Phones
	}
	return byEmployee
}

func TestAnExportShowsWhetherItsPhonePurges(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	paths := []string{
		writePhone(c, "good", "good", "", 2, 20),
		writePhone(c, "never", "never", noExpiry, 2, 20, 90),
		writePhone(c, "no-column", "no-column", `ALTER TABLE %s DROP COLUMN expiration`, 2),
		writePhone(c, "stuck", "stuck", "", 2, 35, 90),
		writePhone(c, "told-late", "told-late", `UPDATE %s SET expiration = expiration * 2`, 2, 35),
		writePhone(c, "drawer", "drawer", "", 10, 33, 34),
		writePhone(c, "deleted", "deleted", `UPDATE %s SET flags = 1, expiration = NULL WHERE sequence = 2`, 2, 90),
		c.WritePhone("shared.cblite2", clitest.Day("left", 90, 3), clitest.Day("shared", 2, 3)),
		c.WriteJSON("days.jsonl", clitest.Day("json", 2, 3)),
	}
	c.Expect(0, "migrate")
	c.Import(0, append(paths, "--dry-run")...)
	if stored := c.SQL(`SELECT id FROM crumbs.phones`); len(stored) > 0 {
		t.Errorf("a dry run stored %d checks", len(stored))
	}
	want := map[string][]listedPhone{
		"good": {{}}, "deleted": {{}}, "json": {},
		"never": {{true, 3, 0, 0}}, "no-column": {{true, 1, 0, 0}},
		"stuck": {{true, 0, 2, 0}}, "told-late": {{true, 0, 1, 0}}, "shared": {{true, 0, 1, 0}},
		"drawer": {{false, 0, 0, 2}},
	}
	for range 2 {
		c.Import(0, paths...)
		if got := phonesOf(c); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		c.Expect(0, "purge")
	}
	if got := phonesOf(c, "--keeps-expired"); len(got) != 5 {
		t.Errorf("got %v", got)
	}
	c.Expect(0, "list").Says(t, "KEEPS EXPIRED DAYS: 3 with no expiry", "2 expired since its last write", "not checked")
	totals, audit := phoneTotals{8, 5, 4, 4, 2}, clitest.JSON[report](c, 0, "report")
	if got := audit.finding("phones-keep-expired"); got.Count != 5 || got.Phones != totals || audit.Now.Phones != totals {
		t.Errorf("got %+v and %+v", got, audit.Now.Phones)
	}
	if got := clitest.JSON[fleet](c, 0, "status"); got.PhonesKeepExpired != 5 {
		t.Errorf("got %+v", got)
	}
}

func TestThePhonesLatestExportCountsInAnyOrder(t *testing.T) {
	t.Parallel()
	for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}} {
		c := clitest.External(t)
		// The last two have the same last write, and most of their documents are known by then.
		exports := []string{writePhone(c, "a", "A", noExpiry, 5, 90), writePhone(c, "b", "A", "", 3, 5, 90), writePhone(c, "c", "A", "", 3, 5)}
		for _, i := range order {
			c.Import(0, exports[i])
		}
		if got := phonesOf(c)["A"]; !reflect.DeepEqual(got, []listedPhone{{}}) {
			t.Errorf("order %v: got %v", order, got)
		}
	}
}

func TestAPhonesCheckDiesWithItsDayOrItsErasure(t *testing.T) {
	t.Parallel()
	c := clitest.PrivateWithClock(t)
	c.Expect(0, "migrate")
	c.Connect() // keeps the server running
	erased := writePhone(c, "erased", "erased", noExpiry, 2)
	c.Import(0, erased, writePhone(c, "expires", "expires", noExpiry, 25), writePhone(c, "stays", "stays", noExpiry, 2))
	var key retention.Key
	if _, err := hex.Decode(key[:], []byte(c.SQL(`SELECT encode(secret, 'hex') FROM crumbs.settings`)[0])); err != nil {
		t.Fatal(err)
	}
	isOnDisk := func(employee string) bool {
		c.SQL(`CHECKPOINT`)
		id, person := key.Phone(employee, ""), key.Person(employee)
		return len(pgtest.FilesContaining(t, c.DataDir, append(binary.NativeEndian.AppendUint64(nil, uint64(id)), person[:]...))) > 0
	}

	// The hold keeps the day, but a check is no evidence.
	c.Expect(0, "hold", "add", "erased", "--case", "1")
	c.Run("erase", "erased", "--yes").Says(t, "hold")
	c.Import(0, erased)
	if isOnDisk("erased") || !isOnDisk("expires") {
		t.Errorf("on disk after the erasure: erased %t, expires %t", isOnDisk("erased"), isOnDisk("expires"))
	}
	c.Clock.SetOffset(10 * 24 * time.Hour)
	if got := phonesOf(c, "--keeps-expired"); len(got) != 1 || got["stays"] == nil {
		t.Errorf("got %v", got)
	}
	c.Expect(0, "purge")
	if isOnDisk("expires") || !isOnDisk("stays") {
		t.Errorf("on disk after the purge: expires %t, stays %t", isOnDisk("expires"), isOnDisk("stays"))
	}
	c.Expect(0, "verify")
}

func TestAPurgeRewritesTheChecksOnlyAfterAnImportHasTouchedThem(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	rewrites := func() bool {
		const file = `SELECT pg_relation_filenode('crumbs.phones')::text`
		before := c.SQL(file)[0]
		c.Expect(0, "purge")
		return c.SQL(file)[0] != before
	}
	c.Import(0, writePhone(c, "first", "first", "", 2))
	if !rewrites() || rewrites() {
		t.Error("only the first purge after an import should rewrite the checks")
	}
	c.SQL(`CREATE FUNCTION public.fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''no''; END'`)
	c.SQL(`CREATE TRIGGER fail AFTER INSERT ON crumbs.phones FOR EACH ROW EXECUTE FUNCTION public.fail()`)
	rewritten := c.SQL(`SELECT xmin::text FROM crumbs.phones`)[0]
	c.Expect(1, "import", writePhone(c, "second", "second", "", 2))
	c.SQL(`DROP TRIGGER fail ON crumbs.phones`)
	if c.SQL(`SELECT xmin::text FROM crumbs.phones`)[0] == rewritten || !rewrites() {
		t.Error("a save that failed left no mark, so its bytes would stay")
	}
}
