package cblite

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"crumbs/importers"
	"crumbs/importers/cblite/fleece"
	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/phones"
)

// A batch is as much as the sink is asked about at once. A phone's month fits in one.
const (
	batchBytes     = 4 << 20
	batchDocuments = 1024
)

// bodyBuffers spare each file the cost of fresh memory, which exceeds that of reading it.
var bodyBuffers = sync.Pool{New: func() any { return new([]byte) }}

// reader takes one file's documents from their rows to the sink.
type reader struct {
	file     *snapshot
	sink     importers.SkippingSink
	decoder  documentDecoder
	keysHash [16]byte
	mixed    bool // of the collection being read
	phone    phones.Database

	bodies       *[]byte
	batch        []pending
	fingerprints []importers.Fingerprint
}

// pending is a document whose Fleece data is in reader.bodies.
type pending struct {
	id         string
	start, end int
}

func newReader(file *snapshot, sink importers.SkippingSink, keys fleece.SharedKeys, keysHash xxh3.Uint128) *reader {
	bodies, _ := bodyBuffers.Get().(*[]byte)
	if size := int(min(file.size, batchBytes)); cap(*bodies) < size {
		*bodies = make([]byte, 0, size+size/2)
	}
	return &reader{file: file, sink: sink, decoder: documentDecoder{keys: keys}, keysHash: keysHash.Bytes(), bodies: bodies}
}

func (r *reader) release() {
	*r.bodies = (*r.bodies)[:0]
	bodyBuffers.Put(r.bodies)
}

func (r *reader) readCollection(ctx context.Context, db *database, c collection) error {
	r.mixed = c.mixed
	if db.has(c.live) {
		live, err := db.table(c.live)
		if err != nil {
			return err
		}
		err = live.rows(func(row row) error { return r.add(ctx, live, row) })
		if errors.Is(err, errUnlisted) {
			r.sink.Reject(importers.Place{}, errUnlisted)
		} else if err != nil {
			return err
		}
		if err := r.flush(ctx); err != nil {
			return err
		}
	}
	if db.has(c.deleted) {
		r.countDeleted(db, c.deleted)
	}
	return nil
}

// countDeleted ignores damage, which here loses nothing.
func (r *reader) countDeleted(db *database, name string) {
	if deleted, err := db.table(name); err == nil {
		_ = deleted.rows(func(row) error {
			r.sink.PassOver(outcome.Deleted)
			return nil
		})
	}
}

// add settles a row, or puts its body in the batch.
func (r *reader) add(ctx context.Context, t *table, row row) error {
	if row.deleted {
		r.sink.PassOver(outcome.Deleted)
		return nil
	}
	switch noted := r.noteDay(row); {
	case !r.sink.WantsID(row.key):
	case row.lost:
		r.reject(row.key, errDamagedPage)
	case row.size > importers.MaxDocumentBytes:
		r.reject(row.key, errHugeBody)
	default:
		if err := r.addBody(t, row, noted); err != nil {
			return err
		}
	}
	if len(*r.bodies) >= batchBytes || len(r.batch) == batchDocuments {
		return r.flush(ctx)
	}
	return nil
}

func (r *reader) addBody(t *table, row row, noted *phones.Day) error {
	start := len(*r.bodies)
	bodies, bare, err := t.appendBody(*r.bodies, row)
	if errors.Is(err, errDamagedPage) {
		r.reject(row.key, errDamagedPage)
		return nil
	} else if err != nil {
		return err
	}
	if !bare {
		data, deleted, fault := currentRevision(bodies[start:])
		if fault != nil {
			r.reject(row.key, fault)
			return nil
		}
		if deleted {
			if noted != nil {
				r.phone.Days = r.phone.Days[:len(r.phone.Days)-1]
			}
			r.sink.PassOver(outcome.Deleted)
			return nil
		}
		bodies = append(bodies[:start], data...)
	}
	if noted != nil {
		noted.ExpiresAt, noted.WrittenAt = r.decoder.times(bodies[start:])
	}
	*r.bodies = bodies
	r.batch = append(r.batch, pending{row.key, start, len(bodies)})
	r.fingerprints = append(r.fingerprints, r.fingerprint(row.key, bodies[start:]))
	return nil
}

// fingerprint takes the data after its framing is removed, so equal bytes that
// are framed in two ways give two fingerprints.
func (r *reader) fingerprint(id string, data []byte) importers.Fingerprint {
	dataHash := xxh3.Hash128(data).Bytes()
	parts := append(make([]byte, 0, 128), r.keysHash[:]...)
	return xxh3.Hash128(append(append(parts, dataHash[:]...), id...)).Bytes()
}

// flush decodes those documents of the batch that the sink wants.
func (r *reader) flush(ctx context.Context) error {
	if len(r.batch) == 0 {
		return nil
	}
	// Fleece has no checksum, so a body that was torn by a writer might decode.
	if r.file.changed() {
		return errChanged
	}
	wanted, err := r.sink.WantsBodies(r.fingerprints)
	if err != nil {
		return err
	}
	for i, p := range r.batch {
		if !wanted[i] {
			continue
		}
		if doc, fault := r.decoder.decode(p.id, (*r.bodies)[p.start:p.end]); fault != nil {
			r.reject(p.id, fault)
		} else if err := r.sink.Fingerprinted(importers.Place{ID: p.id}, doc, r.fingerprints[i]); err != nil {
			return err
		}
	}
	*r.bodies, r.batch, r.fingerprints = (*r.bodies)[:0], r.batch[:0], nil
	return ctx.Err()
}

// reject passes over a bad document that does not claim to be a day.
func (r *reader) reject(id string, fault *outcome.Fault) {
	if r.mixed && !strings.HasPrefix(id, day.IDPrefix) {
		r.sink.PassOver(outcome.NotTracking)
		return
	}
	r.sink.Reject(importers.Place{ID: id}, fault)
}
