package remote_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/importers/bucket/buckettest"
)

// versions lists every version and delete marker in the bucket.
func (s *site) versions() (keys []string) {
	for version := range s.server.Admin.ListObjectsIter(s.T.Context(), s.bucket, minio.ListObjectsOptions{Recursive: true, WithVersions: true}) {
		if must(s.T, version.Err); !version.IsLatest || version.IsDeleteMarker {
			s.T.Errorf("an old version or a delete marker of %s is left", version.Key)
		}
		keys = append(keys, version.Key)
	}
	return keys
}

func TestABackupInAVersionedBucketFollowsAnErasureAndRestores(t *testing.T) {
	t.Parallel()
	s, g := newSite(t), newGateway(t)
	must(t, s.server.Admin.EnableVersioning(t.Context(), s.bucket))
	g.add(clitest.Day("E-1", 2, 5), clitest.Day("E-2", 2, 5))
	s.Import(0, g.URL)
	place := s.url("backup")
	s.Expect(0, "backup", place)
	before := s.versions()
	s.with("AWS_SECRET_ACCESS_KEY=wrong-secret").Expect(1, "erase", "E-1", "--yes").Says(t, "UNFINISHED")
	s.Expect(0, "purge")
	ofDays := before[slices.IndexFunc(before, func(key string) bool { return strings.Contains(key, clitest.Ago(2).String()) })]
	if slices.Contains(s.versions(), ofDays) {
		t.Errorf("%s, which held the erased day, is still there", ofDays)
	}
	report := s.Expect(0, "report")
	report.Says(t, "retrievable")
	wantNoSecret(s.Crumbs, report.Output(), buckettest.AccessKey, buckettest.SecretKey)

	// The backup learns of the hold, and not of the day that was imported after its refresh.
	s.Expect(0, "hold", "add", "E-2", "--case", "C-1")
	want := s.Table()
	g.add(clitest.Day("E-3", 3, 5))
	s.Import(0, g.URL)
	restored := clitest.External(t)
	restored.Env = s.Env
	if restored.Expect(0, "restore", place); !slices.Equal(restored.Table(), want) {
		t.Errorf("restored: %v", restored.IDs())
	}
	if restored.Import(0, g.URL); !slices.Equal(restored.Table(), s.Table()) {
		t.Errorf("after the restore, the gateway gave %v", restored.IDs())
	}

	if s.Expect(0, "backup", "forget", place+"/", "--yes").Says(t, "no longer retrievable"); len(s.versions()) > 0 {
		t.Errorf("left: %v", s.versions())
	}
}

func TestObjectLockIsRefusedForBackupsAndNotForReports(t *testing.T) {
	t.Parallel()
	s := newSiteWith(t, minio.MakeBucketOptions{ObjectLocking: true})
	s.WriteJSON("exports/a.jsonl", clitest.Day("E-1", 2, 5))
	s.Expect(1, "run", "--source", "exports", "--backup", s.url("backup"), "--report-dir", s.url("reports")).Says(t, "Object Lock")
	if keys := s.versions(); len(keys) != 2 || !strings.HasPrefix(keys[0], "reports/audit-") {
		t.Errorf("the bucket has %v, want a report and its signature", keys)
	}
}
