// Package cblite reads the tracking documents of a Couchbase Lite database, 2.x
// to 4.x, and writes such databases for samples. A database is an SQLite file
// with a table for each collection, whose documents are in Fleece.
package cblite

import (
	"context"
	"errors"

	"github.com/zeebo/xxh3"

	"crumbs/importers"
	"crumbs/importers/cblite/fleece"
	"crumbs/importers/scratch"
	"crumbs/model/outcome"
)

// FileName is the name of the SQLite file in a .cblite2 folder.
const FileName = "db.sqlite3"

const (
	infoTable     = "kv_info"
	sharedKeysRow = "SharedKeys"
)

// collection names the tables of one collection.
type collection struct {
	live, deleted string
	mixed         bool // it holds other documents than days
}

var (
	trackingCollection = collection{live: "kv_.field.tracking", deleted: "kv_del_.field.tracking"}
	defaultCollection  = collection{live: "kv_default", deleted: "kv_del_default", mixed: true}
)

// Read gives sink the documents of field.tracking and of the default collection.
// It writes nothing at or beside sqlitePath, and uses space only if the database
// has a write-ahead log. An error may come after some documents were given;
// those are sound.
func Read(ctx context.Context, sqlitePath string, space *scratch.Space, sink importers.SkippingSink) error {
	file, err := takeSnapshot(ctx, sqlitePath, space)
	if err == nil {
		defer file.close()
		err = readSnapshot(ctx, file, sink)
	}
	if ctx.Err() != nil {
		return ctx.Err() // an interrupted query looks like damage
	}
	return err
}

func readSnapshot(ctx context.Context, file *snapshot, sink importers.SkippingSink) (err error) {
	defer func() {
		if _, isFault := errors.AsType[*outcome.Fault](err); (err == nil || isFault) && file.changed() {
			err = errChanged
		}
	}()
	db, err := openDatabase(ctx, file)
	if err != nil {
		return err
	}
	defer func() { db.close(err == nil) }()
	keys, keysHash, err := readSharedKeys(db)
	if err != nil {
		return err
	}
	r := newReader(file, sink, keys, keysHash)
	defer r.release()
	for _, c := range []collection{trackingCollection, defaultCollection} {
		if err := r.readCollection(ctx, db, c); err != nil {
			return err
		}
	}
	return nil
}

func readSharedKeys(db *database) (keys fleece.SharedKeys, hash xxh3.Uint128, err error) {
	if !db.has(infoTable) {
		return nil, hash, nil
	}
	info, err := db.table(infoTable)
	if err != nil {
		return nil, hash, err
	}
	var data []byte
	err = info.rows(func(r row) (err error) {
		if r.key == sharedKeysRow {
			data, _, err = info.appendBody(nil, r)
		}
		return err
	})
	if len(data) > 0 {
		keys, err = fleece.ParseSharedKeys(data)
	}
	if err != nil {
		return nil, hash, errDamagedKeys
	}
	return keys, xxh3.Hash128(data), nil
}
