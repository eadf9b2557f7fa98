package retention_test

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
	"crumbs/pg/pgtest"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

type purged struct{ Expired, Erased, Left, WorstDelaySeconds int64 }

type erased struct {
	Days      int64
	HeldDates []string
	Receipt   string
}

// marker is text that compression leaves whole, as nothing in it repeats.
func marker(name string) string {
	sum := sha256.Sum256([]byte(name))
	return base32.StdEncoding.EncodeToString(sum[:10])
}

// marked is a day whose id and body each hold a marker of their own. With many
// points its body lies in the TOAST table, with few beside its id.
func marked(name string, age, points int) day.Document {
	doc := clitest.Day(marker(name), age, points)
	doc.Email, doc.Created.By, doc.Updated.By = "", marker(name+" body"), "tech"
	return doc
}

// traces looks for any eight bytes of a marker, since a server without lz4 puts
// a control byte after every eight.
func traces(c *clitest.Crumbs, text string) []string {
	c.T.Helper()
	var pieces [][]byte
	for i := range 8 {
		pieces = append(pieces, []byte(text[i:i+8]))
	}
	return pgtest.FilesContaining(c.T, c.DataDir, pieces...)
}

func wantOnDisk(c *clitest.Crumbs, names ...string) {
	c.T.Helper()
	c.SQL(`CHECKPOINT`)
	for _, name := range names {
		if len(traces(c, marker(name))) == 0 || len(traces(c, marker(name+" body"))) == 0 {
			c.T.Fatalf("the search does not find %s, which is there", name)
		}
	}
}

func wantGone(c *clitest.Crumbs, names ...string) {
	c.T.Helper()
	for _, name := range names {
		if files := slices.Concat(traces(c, marker(name)), traces(c, marker(name+" body"))); len(files) > 0 {
			c.T.Errorf("%s is still in %v", name, files)
		}
	}
}

// storeExpired stores days that have already expired, whatever the machine's
// speed, by importing them under a hold and releasing it.
func storeExpired(c *clitest.Crumbs, imports ...[]day.Document) {
	c.T.Helper()
	c.Expect(0, "migrate")
	c.Expect(0, "hold", "add", "--everyone", "--case", "set-up")
	for _, docs := range imports {
		c.Import(0, c.WriteJSON("days.jsonl", docs...))
	}
	c.Expect(0, "hold", "release", "--case", "set-up")
}

// expired gives a recent day an expiry in the past, so that it can share its
// partition with live days.
func expired(doc day.Document) day.Document {
	doc.ExpiresAt = time.Now().Add(-time.Minute).Unix()
	return doc
}

// storeExpiring stores a day that is live when imported, and returns once it has
// been expired for the time given.
func storeExpiring(c *clitest.Crumbs, doc day.Document, since time.Duration) {
	c.T.Helper()
	for life := int64(2); ; life *= 2 {
		doc.ExpiresAt = time.Now().Unix() + life
		if c.Import(0, c.WriteJSON("expiring.jsonl", doc)).Documents.Outcomes["stored"] == 1 {
			time.Sleep(time.Until(time.Unix(doc.ExpiresAt, 0).Add(since)))
			return
		}
	}
}

func execute(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	if _, err := conn.Exec(context.Background(), sql); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

func count(t *testing.T, conn *pgx.Conn, from string) (n int) {
	t.Helper()
	if err := conn.QueryRow(context.Background(), `SELECT count(*) FROM `+from).Scan(&n); err != nil {
		t.Fatalf("%s: %v", from, err)
	}
	return n
}

// awaitLockWait returns once some session waits for a table's lock.
func awaitLockWait(t *testing.T, conn *pgx.Conn) {
	t.Helper()
	waiting := `pg_locks WHERE NOT granted AND locktype = 'relation'
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	for deadline := time.Now().Add(time.Minute); count(t, conn, waiting) == 0; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("nobody waits for the lock")
		}
	}
}

func partition(age int) string { return "crumbs.tracking_" + clitest.Ago(age).UTC().Format("20060102") }

func wantIDs(c *clitest.Crumbs, docs ...day.Document) {
	c.T.Helper()
	var want []string
	for _, doc := range docs {
		want = append(want, doc.ID.String())
	}
	slices.Sort(want)
	if got := c.IDs(); !slices.Equal(got, want) {
		c.T.Errorf("the table has %v, want %v", got, want)
	}
}
