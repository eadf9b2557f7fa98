package cblite

import (
	"errors"
	"fmt"
	"io/fs"

	"crumbs/importers"
	"crumbs/importers/cblite/fleece"
	"crumbs/model/outcome"
)

const (
	exportAgain   = "export the database from the phone again"
	viaGateway    = "let the phone sync and import its days from Sync Gateway"
	checkDocument = "no phone writes such a day, so check where the file came from"
)

func fault(reason outcome.Reason, cause, fix string) *outcome.Fault {
	return &outcome.Fault{Reason: reason, Cause: cause, Fix: fix}
}

// Faults of a whole file.
var (
	errEmpty = fault(outcome.Damaged,
		"the database file is empty", exportAgain)
	errNotSQLite = fault(outcome.WrongFormat,
		"the file is not an SQLite database", "give the .cblite2 folder as it was copied from the phone")
	errForeign = fault(outcome.WrongFormat,
		"the file is an SQLite database, but not one of Couchbase Lite", "give the app's .cblite2 folder instead")
	errEncrypted = fault(outcome.Encrypted,
		"the database is encrypted", "its key never leaves the phone, so "+viaGateway+"; do not switch the app's encryption off, which deletes the days on the phone")
	errTooOld = fault(outcome.UnsupportedVersion,
		"the database is from Couchbase Lite 1.x, and crumbs reads 2.x to 4.x",
		viaGateway)
	errDamaged = fault(outcome.Damaged,
		"the database is damaged or cut short", exportAgain)
	errDamagedKeys = fault(outcome.Damaged,
		"the database's list of shared keys, which all its documents need, is damaged", exportAgain)
	errDamagedWAL = fault(outcome.Damaged,
		"the -wal file, which holds the database's latest changes, is damaged",
		exportAgain+", or remove that file to import the older state")
	errOddTable = fault(outcome.Damaged,
		"a table of documents is not as Couchbase Lite makes it", exportAgain)
	errChanged = fault(outcome.Unreadable,
		"the database changed while it was being read", "import it again once nothing is writing to it")
)

func tooNew(version int) *outcome.Fault {
	return fault(outcome.UnsupportedVersion,
		fmt.Sprintf("the database has format %d, which is newer than Couchbase Lite 4.x", version),
		"update crumbs, or "+viaGateway)
}

// unreadable keeps the system's reason and leaves out the path.
func unreadable(what string, err error) *outcome.Fault {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fault(outcome.Unreadable, fmt.Sprintf("%s cannot be read (%v)", what, err),
		"check that the whole .cblite2 folder was copied and that this user may read it")
}

// Faults of one document.
var (
	errDamagedPage = fault(outcome.Damaged,
		"the document lies on a damaged or missing page of the database", exportAgain)
	errUnlisted = fault(outcome.Damaged,
		"damaged or missing pages of the database hide an unknown number of documents", exportAgain)
	errDamagedBody = fault(outcome.Damaged,
		"the document's body is damaged", exportAgain)
	errHugeBody = fault(outcome.OverLimit,
		fmt.Sprintf("the document is larger than %d MiB", importers.MaxDocumentBytes>>20), checkDocument)
	errManyFields = fault(outcome.OverLimit,
		fmt.Sprintf("the document has more than %d fields", maxFields), checkDocument)
	errDeepBody = fault(outcome.OverLimit,
		fmt.Sprintf("the document nests more than %d levels deep", fleece.MaxDepth), checkDocument)
	errExpandingBody = fault(outcome.OverLimit,
		fmt.Sprintf("the document expands to more than %d times its size or %d MiB",
			fleece.MaxExpansion, importers.MaxDocumentBytes>>20), checkDocument)
)
