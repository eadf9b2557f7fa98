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
	identityRow   = "publicUUID"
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
	sharedKeys, identity, err := readInfo(db)
	if err != nil {
		return err
	}
	var keys fleece.SharedKeys
	if len(sharedKeys) > 0 {
		if keys, err = fleece.ParseSharedKeys(sharedKeys); err != nil {
			return errDamagedKeys
		}
	}
	r := newReader(file, sink, keys, xxh3.Hash128(sharedKeys))
	r.phone.ID = string(identity)
	defer r.release()
	for _, c := range []collection{trackingCollection, defaultCollection} {
		if err := r.readCollection(ctx, db, c); err != nil {
			return err
		}
	}
	// Part of a file could make a phone look better than it is.
	if !db.metDamage && !file.changed() {
		sink.Phone(&r.phone)
	}
	return nil
}

func readInfo(db *database) (sharedKeys, identity []byte, err error) {
	if !db.has(infoTable) {
		return nil, nil, nil
	}
	info, err := db.table(infoTable)
	if err != nil {
		return nil, nil, err
	}
	err = info.rows(func(r row) (err error) {
		switch r.key {
		case sharedKeysRow:
			sharedKeys, _, err = info.appendBody(nil, r)
		case identityRow:
			identity, _, _ = info.appendBody(nil, r) // the documents can be read without it
		}
		return err
	})
	if err != nil && len(sharedKeys) == 0 {
		return nil, nil, errDamagedKeys
	}
	return sharedKeys, identity, nil
}
