package main

import (
	"fmt"
	"io"
	"path/filepath"
	"time"

	"crumbs/model/day"
	"crumbs/pipeline/sample"
)

const (
	deleteExpired = "DELETE FROM plain WHERE expires_at <= now()"
	vacuumFull    = "VACUUM FULL plain"
	// noise is how much longer a command may take and still count as no slower.
	noise = 1.2
)

func (b *bench) purge() {
	expiring := b.month().employees
	usual, peer := b.purgeBeside(expiring, fleet{expiring, liveDays - 1})
	b.row("purge of one day in thirty", usual, faster(usual, peer, "the peer", 10))
	tenfold, peer := b.purgeBeside(expiring, fleet{10 * expiring, liveDays - 1})
	b.row("the same purge with ten times as much kept", tenfold,
		faster(tenfold, peer, "the peer", 10), within(tenfold, usual, "the smaller purge", noise))
}

func (b *bench) purgeBeside(expiring int, kept fleet) (ours, peer timing) {
	in := b.phones(kept)
	b.emptyDatabase()
	b.run(b.importing(in))
	const copyRows = "INSERT INTO plain SELECT id, doc, expires_at FROM " + trackingTable
	b.run(b.sql("CREATE TABLE public.plain "+plainColumns, "CREATE TABLE public.expiring (LIKE plain)"))
	ours = median(b.repeats, func(i int) timing {
		b.expireOldestDate(expiring, pointsPerDay)
		b.expectRows(trackingTable, in.want.Rows+expiring)
		if i == 0 && b.peers {
			b.run(b.sql(copyRows, "INSERT INTO expiring SELECT * FROM plain WHERE expires_at <= now()"))
		}
		return b.timePurge(in.want.Rows)
	})
	b.expect(trackingTable, in.want)
	if !b.peers {
		return ours, peer
	}
	peer = median(b.repeats, func(int) timing {
		b.run(b.sql("INSERT INTO plain SELECT * FROM expiring ON CONFLICT DO NOTHING"))
		b.expectRows("plain", in.want.Rows+expiring)
		t := b.timed(b.sql(deleteExpired, vacuumFull))
		b.expectRows("plain", in.want.Rows)
		return t
	})
	b.row(fmt.Sprintf("peer: `DELETE` of %d rows and `VACUUM FULL` of %d", expiring, in.want.Rows), peer)
	b.note("The purge's peer is one psql with `%s` and `%s`, on an unpartitioned copy of the same rows, compressed alike. "+
		"Neither side clears the server's WAL.", deleteExpired, vacuumFull)
	return ours, peer
}

func (b *bench) timePurge(rowsKept int) timing {
	t := b.timed(b.crumbs("purge"))
	b.expectRows(trackingTable, rowsKept)
	return t
}

// expireOldestDate imports the oldest live date with an expiry that leaves just
// time enough to store it, and waits for that.
func (b *bench) expireOldestDate(employees, points int) {
	if b.err != nil {
		return
	}
	expiry := time.Now().Add(2*time.Second+time.Duration(employees*(800+points))*5*time.Microsecond).Unix() + 1
	path := filepath.Join(b.scratch, "expiring.jsonl")
	b.check(writeFile(path, func(w io.Writer) error {
		return sample.WriteJSONLines(w, func(yield func(day.Document) bool) {
			for person := range employees {
				doc := b.document(person, b.daysAgo(liveDays-1), points)
				if doc.ExpiresAt = expiry; !yield(doc) {
					return
				}
			}
		})
	}))
	b.run(b.crumbs("import", path))
	b.run(b.sql(fmt.Sprintf("SELECT pg_sleep_until(to_timestamp(%d))", expiry)))
	b.expectRows(fmt.Sprintf("%s WHERE expires_at = to_timestamp(%d)", trackingTable, expiry), employees)
}
