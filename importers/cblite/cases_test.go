package cblite

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"crumbs/model/outcome"
)

func checkCase(t *testing.T, path string, deleted int64) {
	t.Helper()
	got, want := mustRead(t, path), expected(t, path)
	if len(got.documents) != len(want) || len(got.rejected) != 0 {
		t.Errorf("got %d documents and rejections %v, want %d documents", len(got.documents), got.rejected, len(want))
	}
	for id, doc := range want {
		if !reflect.DeepEqual(got.documents[id], doc) {
			t.Errorf("%s differs", id)
		}
	}
	if got.passedOver != (outcome.Counts{outcome.Deleted: deleted}) {
		t.Errorf("passed over %v, want %d deleted", got.passedOver, deleted)
	}
}

func TestInventedCasesReadAsTheEngineReadsThem(t *testing.T) {
	for name, deleted := range map[string]int64{
		"conflict": 1, "default-collection": 1, "deleted-purged": 1, "fleece-values": 0,
		"no-tracking": 0, "plain": 0, "point-by-point": 0, "reserved-bytes": 0,
		"upgraded-3-to-4": 0, "version-vectors": 0, "wal-only": 1, "wide-4000": 0,
	} {
		t.Run(name, func(t *testing.T) { checkCase(t, unpack(t, name), deleted) })
	}
}

func TestCouchbasesOwnTestDatabases(t *testing.T) {
	const public = "../../../shared/cblite/public"
	if _, err := os.Stat(public); err != nil {
		t.Skip("Couchbase's test databases are not beside the checkout")
	}
	for name, deleted := range map[string]int64{"v2.7": 50, "v2.8": 50, "v2.8-index": 0, "v3.0-deleted": 22, "v3.1": 0} {
		t.Run(name, func(t *testing.T) { checkCase(t, databaseIn(t, filepath.Join(public, name)), deleted) })
	}
	wantFault(t, databaseIn(t, filepath.Join(public, "v1.3")), errTooOld)
	wantFault(t, databaseIn(t, filepath.Join(public, "encrypted")), errEncrypted)
}
