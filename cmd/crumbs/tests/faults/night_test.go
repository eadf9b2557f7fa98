package faults_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
	"crumbs/pipeline/sample"
)

// goneEmployee has nothing but expired days.
const goneEmployee = "E-gone-7Q"

// night is an installation on the eve of a run, and how that run ends undisturbed.
type night struct {
	dataDir, dir string
	uploads      string // also in dir's inbox
	ends         ending
}

var theNight struct {
	once sync.Once
	*night
}

func tonight(t *testing.T) *night {
	theNight.once.Do(func() { theNight.night = prepareNight(t) })
	if theNight.night == nil {
		t.Fatal("the night could not be prepared")
	}
	return theNight.night
}

func prepareNight(t *testing.T) *night {
	n := &night{dataDir: filepath.Join(originals, "data"), dir: filepath.Join(originals, "work"), uploads: filepath.Join(originals, "uploads")}
	s := newSite(t)
	s.Expect(0, "run")
	_, disconnect := s.Connect()
	s.storeYesterday()
	// Each copy of the database must lead to its own inbox and reports.
	s.SQL(`UPDATE crumbs.inboxes SET path = 'inbox', ran_at = 'epoch'; DELETE FROM crumbs.report_folders`)
	disconnect()
	s.must(os.RemoveAll(s.path("reports")))
	s.writeUploads()
	s.copyInto(n.uploads, s.path("uploads"))
	s.copyInto(s.path("inbox"), n.uploads)
	s.must(os.RemoveAll(s.path("uploads")))
	s.copyInto(n.dataDir, s.DataDir)
	s.copyInto(n.dir, s.Dir)

	s.Expect(3, "run").Says(t, "to done/, 1 to failed/, 0 waiting")
	if n.ends = s.ending(); len(n.ends.table) != 4+1+24+3+6+4+1 || n.ends.filesDestroyed != "2" {
		t.Fatalf("an undisturbed run left %d days, and destroyed %s files", len(n.ends.table), n.ends.filesDestroyed)
	}
	return n
}

// storeYesterday leaves a file to destroy, a partition to empty, one to rewrite
// around its held days, and a live day that tonight adds to.
func (s *site) storeYesterday() {
	s.Expect(0, "hold", "add", goneEmployee, "--case", "released")
	s.Expect(0, "hold", "add", "E-held", "--case", "in force")
	s.WriteJSON("inbox/gone.json", clitest.Day(goneEmployee, 40, 5), clitest.Day(goneEmployee, 44, 5))
	s.WriteJSON("inbox/held.json", days("E-held", 40, 4, 300)...)
	s.WriteJSON("inbox/live.json", clitest.Day("E-live", 2, 50))
	s.Expect(0, "run")
	s.Expect(0, "hold", "release", "--case", "released")
}

func days(employee string, age, count, points int) (docs []day.Document) {
	for i := range count {
		docs = append(docs, clitest.Day(employee, age+i, points))
	}
	return docs
}

func (s *site) writeUploads() {
	for i := range 6 {
		employee := fmt.Sprintf("E-%d", i)
		phone := s.WritePhone("uploads/"+employee+".cblite2", days(employee, 2, 4, 400)...)
		if i%2 == 0 {
			s.leaveInWAL(phone)
		}
		s.Write("uploads/"+employee+"/drive.gpx", s.track(2))
		s.Write("uploads/"+employee+"/earlier.gpx", s.track(6))
	}
	s.Write("uploads/E-live/drive.gpx", s.track(2))
	s.WriteJSON("uploads/export.json", days("E-json", 2, 3, 400)...)
	s.WriteJSON("uploads/partly-expired.json", clitest.Day(goneEmployee, 35, 50), clitest.Day("E-json", 5, 50))
	s.Write("uploads/E-1/bad.gpx", []byte("no track at all"))

	s.leaveInWAL(s.WritePhone("packed/E-zip.cblite2", days("E-zip", 2, 4, 400)...))
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	s.must(archive.AddFS(os.DirFS(s.path("packed"))))
	s.must(archive.Close())
	s.must(os.RemoveAll(s.path("packed")))
	s.Write("uploads/phones.zip", packed.Bytes())
}

func (s *site) track(age int) []byte {
	var text bytes.Buffer
	s.must(sample.WriteGPX(&text, 1, clitest.Ago(age).UTC().Add(9*time.Hour), 1500, time.UTC))
	return text.Bytes()
}

// leaveInWAL has a phone's documents only in its write-ahead log.
func (s *site) leaveInWAL(phone string) {
	conn, err := sqlite3.Open(s.path(phone + "/db.sqlite3"))
	s.must(err)
	_, err = conn.Config(sqlite3.DBCONFIG_NO_CKPT_ON_CLOSE, true)
	s.must(err)
	s.must(conn.Exec(`CREATE TEMP TABLE days AS SELECT * FROM "kv_.field.tracking"; DELETE FROM "kv_.field.tracking";
		PRAGMA wal_checkpoint(TRUNCATE); INSERT INTO "kv_.field.tracking" SELECT * FROM days`))
	s.must(conn.Close())
}
