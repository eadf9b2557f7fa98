package remote_test

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	_ "github.com/ncruces/go-sqlite3/driver"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/importers/bucket/buckettest"
)

// writePhoneWithLog leaves the older of two days in the database's log alone.
func writePhoneWithLog(c *clitest.Crumbs, name, employee string) {
	source := filepath.Join(c.Dir, c.WritePhone("both.cblite2", clitest.Day(employee, 2, 9), clitest.Day(employee, 3, 9)), "db.sqlite3")
	db, err := sql.Open("sqlite3", source)
	must(c.T, err)
	defer db.Close()
	db.SetMaxOpenConns(1)
	var table string
	must(c.T, db.QueryRow(`SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'kv_%tracking'`).Scan(&table))
	_, err = db.Exec(fmt.Sprintf(`PRAGMA journal_mode = WAL; CREATE TEMP TABLE kept AS SELECT * FROM "%[1]s" ORDER BY key LIMIT 1;
		DELETE FROM "%[1]s" WHERE key IN (SELECT key FROM kept); PRAGMA wal_checkpoint(TRUNCATE); INSERT INTO "%[1]s" SELECT * FROM kept`, table))
	must(c.T, err)
	for _, file := range []string{"", "-wal"} {
		content, err := os.ReadFile(source + file)
		must(c.T, err)
		c.Write(name+"/db.sqlite3"+file, content)
	}
}

func TestABucketGivesWhatTheSameFilesOnDiskGive(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	writePhoneWithLog(s.Crumbs, "in/phones/a.cblite2", "E-1")
	s.Write("in/phones/a.cblite2/Attachments/x.blob", []byte("blob"))
	s.Write("in/phones/a.cblite2/db.sqlite3 copy/note.txt", []byte("it is listed between the database and its log"))
	s.WriteJSON("in/März 2 +%20#?.jsonl", clitest.Day("E-2", 2, 5), clitest.Day("E-2", 40, 5))
	s.WriteGPX("in/E-3/week 1/a.gpx", clitest.Day("E-3", 2, 30).Points...)
	s.WriteGPX("in/loose.gpx", clitest.Day("E-4", 2, 30).Points...)
	s.Write("in/E-3/empty.gpx", nil)
	s.upload("in")
	s.upload(s.WriteJSON("in2/other.jsonl", clitest.Day("E-9", 2, 5)))
	s.put("in/made by a console/", nil)

	disk := clitest.External(t)
	disk.Dir = s.Dir
	want, got := disk.Import(3, "in", "--employee-from-folder"), s.Import(3, s.url("in"), "--employee-from-folder")
	for i := range want.Problems {
		want.Problems[i].File = s.url(want.Problems[i].File)
	}
	if !reflect.DeepEqual(got, want) || !slices.Equal(s.Table(), disk.Table()) || len(s.IDs()) != 4 {
		t.Errorf("from the bucket: %+v %v\nfrom disk: %+v %v", got, s.IDs(), want, disk.IDs())
	}
	for _, named := range []string{"in/phones/a.cblite2", "in/phones/a.cblite2/db.sqlite3"} {
		wantCounts(t, named, s.Import(0, s.url(named)).Documents.Outcomes, counts{"unchanged": 2})
	}
	if changes := s.takeRequests(func(r *http.Request) bool { return r.Method != http.MethodGet }); len(changes) > 0 {
		t.Errorf("an import sent %s", changes[0].Method)
	}
}

func TestUnchangedObjectsAreNotDownloaded(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.WriteJSON("in/a.jsonl", clitest.Day("E-1", 2, 5))
	s.WritePhone("in/b.cblite2", clitest.Day("E-2", 2, 5))
	s.Import(0, s.upload("in"))
	s.takeRequests(isDownload)
	s.upload(s.WriteJSON("in/a.jsonl", clitest.Day("E-1", 3, 5)))
	wantCounts(t, "files", s.Import(0, s.url("in/")).Files.Outcomes, counts{"imported": 1, "unchanged": 1})
	if got := s.takeRequests(isDownload); len(got) != 1 || !strings.HasSuffix(got[0].URL.Path, "a.jsonl") {
		t.Errorf("%d downloads, want that of the changed object", len(got))
	}
}

func TestAListingOfSeveralPagesSurvivesAFailedPage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for i := range 999 {
		s.put(fmt.Sprintf("in/a/%04d.txt", i), nil)
	}
	writePhoneWithLog(s.Crumbs, "in/b.cblite2", "E-1") // the page ends between its two files
	s.upload("in")
	var failed atomic.Bool
	s.setIntercept(func(w http.ResponseWriter, r *http.Request) bool {
		fail := r.URL.Query().Get("start-after") != "" && !failed.Swap(true)
		if fail {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return fail
	})
	wantCounts(t, "files", s.Import(0, s.url("in")).Files.Outcomes, counts{"imported": 1, "passed-over": 999})
	if !failed.Load() || len(s.IDs()) != 2 {
		t.Errorf("a second page was asked for: %t; stored: %v", failed.Load(), s.IDs())
	}
}

// largeZip has a day on each side of 9 MiB that are of no use.
func largeZip(s *site, employee string) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for age, name := range []string{"a.jsonl", "film.bin", "b.jsonl"} {
		content, err := os.ReadFile(filepath.Join(s.Dir, s.WriteJSON(name, clitest.Day(employee, 2+age, 5))))
		must(s.T, err)
		if name == "film.bin" {
			content = make([]byte, 9<<20)
			_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		}
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		must(s.T, err)
		_, err = member.Write(content)
		must(s.T, err)
	}
	must(s.T, archive.Close())
	return packed.Bytes()
}

func TestAnArchiveIsReadByRangeAndABrokenReplyAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.put("all.zip", largeZip(s, "E-1"))
	s.Env = append(s.Env, "TMPDIR="+filepath.Join(s.Dir, "absent"))
	s.Import(0, s.url("all.zip"))
	if downloads := s.takeRequests(isDownload); len(downloads) != 2 || len(s.IDs()) != 2 {
		t.Errorf("%d downloads gave %v; want the first and the last range", len(downloads), s.IDs())
	}

	s.upload(s.WriteJSON("c.jsonl", clitest.Day("E-2", 2, 5)))
	var broken atomic.Bool
	s.setIntercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !isDownload(r) || broken.Swap(true) {
			return false
		}
		info, _ := s.server.Admin.StatObject(r.Context(), s.bucket, "c.jsonl", minio.StatObjectOptions{})
		w.Header().Set("ETag", `"`+info.ETag+`"`)
		w.Header().Set("Last-Modified", info.LastModified.Format(http.TimeFormat))
		w.Header().Set("Content-Length", fmt.Sprint(info.Size))
		fmt.Fprint(w, "{")
		return true
	})
	wantCounts(t, "documents", s.Import(0, s.url("c.jsonl")).Documents.Outcomes, counts{"stored": 1})
}

func TestAnObjectThatIsReplacedWhileItIsReadCostsOnlyItself(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.put("in/all.zip", largeZip(s, "E-1"))
	s.upload(s.WriteJSON("in/good.jsonl", clitest.Day("E-3", 2, 5)))
	other := largeZip(s, "E-2")
	s.setIntercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.Header.Get("Range"), "bytes=8") {
			s.put("in/all.zip", other)
		}
		return false
	})
	s.Expect(3, "import", s.url("in")).Says(t, "replaced or removed", s.url("in/all.zip"))
	if ids := s.IDs(); len(ids) != 1 {
		t.Errorf("stored: %v", ids)
	}
}

func TestAnOutageFailsAnImportAndPausesABackfill(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.WriteJSON("in/a.jsonl", clitest.Day("E-1", 2, 5))
	s.WritePhone("in/b.cblite2", clitest.Day("E-2", 2, 5))
	s.upload("in")
	s.Env = append(s.Env, "AWS_MAX_ATTEMPTS=2")
	s.setIntercept(func(w http.ResponseWriter, r *http.Request) bool {
		if isDownload(r) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return isDownload(r)
	})
	printed := s.Expect(1, "import", s.url("in"))
	printed.Says(t, "HTTP 503")
	paused := s.Expect(1, "backfill", s.url("in"))
	paused.Says(t, "HTTP 503", "paused")
	wantNoSecret(s.Crumbs, printed.Output()+paused.Output(), buckettest.AccessKey, buckettest.SecretKey)
	s.setIntercept(nil)
	wantCounts(t, "files", clitest.JSON[clitest.Imported](s.Crumbs, 0, "backfill", s.url("in")).Files.Outcomes, counts{"imported": 2})
}

func TestAWorkerReadsABucketWithItsOwnCredentials(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for i := range 120 {
		s.WriteJSON(fmt.Sprintf("in/%d.jsonl", i), clitest.Day(fmt.Sprint("E-", i), 2, 5))
	}
	s.upload("in")
	s.Expect(0, "migrate")
	for _, env := range [][]string{{"AWS_SECRET_ACCESS_KEY=wrong-secret"}, buckettest.Env(s.server.URL)} {
		worker := s.Command("worker")
		worker.Dir, worker.Env = t.TempDir(), append(worker.Env, env...)
		must(t, worker.Start())
		t.Cleanup(func() {
			_ = worker.Process.Signal(os.Interrupt)
			_ = worker.Wait()
		})
	}
	// The backfill's own downloads wait until the worker, which bypasses the proxy, has stored a day.
	conn, _ := s.Connect()
	helped := make(chan struct{})
	s.setIntercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if isDownload(r) {
			<-helped
		}
		return false
	})
	var stored int
	go func() {
		defer close(helped)
		for end := time.Now().Add(time.Minute); stored == 0 && time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
			_ = conn.QueryRow(t.Context(), `SELECT count(*) FROM crumbs.tracking`).Scan(&stored)
		}
	}()
	got := clitest.JSON[clitest.Imported](s.Crumbs, 0, "backfill", s.url("in"))
	wantCounts(t, "files", got.Files.Outcomes, counts{"imported": 120})
	if <-helped; stored == 0 {
		t.Error("the worker stored nothing")
	}
}
