package cblite

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strconv"

	"github.com/ncruces/go-sqlite3"
	"github.com/zeebo/xxh3"

	"crumbs/importers/cblite/fleece"
	"crumbs/model/day"
)

// Write makes a new .cblite2 folder with docs in field.tracking, in the layout
// of Couchbase Lite 3.2. It is for samples: there is no revision history to sync.
func Write(dir string, docs iter.Seq[day.Document]) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	conn, err := sqlite3.OpenFlags(filepath.Join(dir, FileName), sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
	if err == nil {
		err = errors.Join(fill(conn, docs), conn.Close())
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", dir, err)
	}
	return nil
}

func fill(conn *sqlite3.Conn, docs iter.Seq[day.Document]) error {
	schema := `PRAGMA synchronous = off; PRAGMA journal_mode = off; BEGIN; PRAGMA user_version = 503;
		CREATE TABLE kvmeta (name TEXT PRIMARY KEY, lastSeq INTEGER DEFAULT 0, purgeCnt INTEGER DEFAULT 0) WITHOUT ROWID;`
	for _, table := range []string{
		defaultCollection.live, defaultCollection.deleted, infoTable, trackingCollection.live, trackingCollection.deleted,
	} {
		schema += "CREATE TABLE " + sqlite3.QuoteIdentifier(table) + ` (key TEXT PRIMARY KEY, sequence INTEGER,
			flags INTEGER DEFAULT 0, version BLOB, body BLOB, expiration INTEGER, extra BLOB);`
	}
	if err := conn.Exec(schema); err != nil {
		return err
	}
	var encoder fleece.Encoder
	count, err := insertDays(conn, &encoder, docs)
	if err != nil {
		return err
	}
	return conn.Exec(fmt.Sprintf(`INSERT INTO kvmeta (name, lastSeq) VALUES ('.field.tracking', %d);
		INSERT INTO %s (key, body) VALUES ('%s', x'%x'); COMMIT; PRAGMA journal_mode = wal`,
		count, infoTable, sharedKeysRow, encoder.FinishKeys()))
}

func insertDays(conn *sqlite3.Conn, encoder *fleece.Encoder, docs iter.Seq[day.Document]) (count int, err error) {
	insert, _, err := conn.Prepare("INSERT INTO " + sqlite3.QuoteIdentifier(trackingCollection.live) +
		" (key, sequence, version, body, expiration, extra) VALUES (?, ?, ?, ?, ?, ?)")
	if err != nil {
		return 0, err
	}
	defer insert.Close()
	for doc := range docs {
		count++
		body := encodeDay(encoder, &doc)
		version, history := firstRevision(body)
		err := errors.Join(
			insert.BindText(1, doc.ID.String()), insert.BindInt(2, count), insert.BindBlob(3, version),
			insert.BindBlob(4, body), insert.BindInt64(5, 1000*doc.ExpiresAt), insert.BindBlob(6, history),
			insert.Exec())
		if err != nil {
			return 0, err
		}
	}
	return count, nil
}

// firstRevision gives the version and extra columns of a document saved once:
// generation 1 with a digest, and a list of one revision record without a body.
func firstRevision(body []byte) (version, history []byte) {
	const noParent, leafFlag, sequence = 0xFF, 0x02, 0
	digest := xxh3.Hash128(body).Bytes()
	version = append([]byte{1}, digest[:]...)
	record := append(append([]byte{noParent, noParent, leafFlag, byte(len(version))}, version...), sequence)
	history = append(binary.BigEndian.AppendUint32(nil, uint32(4+len(record))), record...)
	return version, binary.BigEndian.AppendUint32(history, 0)
}

func encodeDay(e *fleece.Encoder, doc *day.Document) []byte {
	stamp := func(s day.Stamp) fleece.Item {
		return e.Dict(e.Entry("dt", e.Int(s.DT)), e.Entry("ver", e.String(s.Ver)), e.Entry("by", e.String(s.By)))
	}
	last := e.Null()
	if len(doc.Points) > 0 {
		p := doc.Points[len(doc.Points)-1]
		last = e.Array(e.Float(p.Lat), e.Float(p.Lon), e.Int(p.Time))
	}
	fields := []fleece.Entry{
		e.Entry("type", e.String("tracking")),
		e.Entry("employeeId", e.String(doc.ID.Employee)),
		e.Entry("day", e.String(doc.ID.Date.String())),
		e.Entry("thresholdM", e.Float(doc.ThresholdM)),
		e.Entry("expiresAt", e.Int(doc.ExpiresAt)),
		e.Entry("audit", e.Dict(e.Entry("cr", stamp(doc.Created)), e.Entry("up", stamp(doc.Updated)))),
		e.Entry("pointCount", e.Int(int64(len(doc.Points)))),
		e.Entry("capped", e.Bool(len(doc.Points) == day.MaxPoints)),
		e.Entry("last", last),
	}
	if doc.Email != "" {
		fields = append(fields, e.Entry("email", e.String(doc.Email)))
	}
	points := make([]fleece.Entry, len(doc.Points))
	for i, p := range doc.Points {
		points[i] = e.Entry(strconv.FormatInt(p.Time, 10), e.Array(e.Float(p.Lat), e.Float(p.Lon)))
	}
	return e.Finish(e.Dict(append(fields, e.Entry(trackingField, e.Dict(points...)))...))
}
