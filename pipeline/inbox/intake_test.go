package inbox

import (
	"path"
	"strings"
	"testing"
	"time"
)

func TestUploadsInProgressWait(t *testing.T) {
	f := newFixture(t)
	waiting := []string{".a.gpx.Xa81kd", "b.gpx.filepart", "c.cblite2.PART/db.sqlite3", "p.cblite2/.db.sqlite3-wal.Xa81kd", "p.cblite2/db.sqlite3"}
	f.put(waiting...)
	f.put("q.cblite2/.DS_Store", "q.cblite2/db.sqlite3")
	f.must(f.root.Chtimes("q.cblite2/db.sqlite3", time.Time{}, time.Now().AddDate(-1, 0, 0)))

	if filed := f.file(Choice{Settle: time.Hour}, f.holding("E-1", 1)); filed != (Filed{Waiting: 5}) {
		t.Errorf("an old mtime passed for a finished upload: %+v", filed)
	}
	if filed := f.file(Choice{Settle: time.Second}, f.holding("E-1", 1)); filed != (Filed{Done: 1, Waiting: 4}) {
		t.Errorf("%+v", filed)
	}
}

func TestAFileThatChangesWhileItIsReadStays(t *testing.T) {
	f := newFixture(t)
	f.put("a.gpx", "b.gpx", "p.cblite2/db.sqlite3")
	intake := f.read(Choice{}, f.holding("E-1", 40))
	f.must(f.write("a.gpx", []byte("more")))
	f.put("p.cblite2/db.sqlite3-wal")
	filed, err := intake.File(f.rules)
	if destroyed := len(f.sweep().Destroyed); err != nil || filed != (Filed{Done: 1, Waiting: 2}) || destroyed != 1 {
		t.Errorf("%+v, %d destroyed, %v", filed, destroyed, err)
	}
	f.want("a.gpx", "p.cblite2/db.sqlite3", "p.cblite2/db.sqlite3-wal")
}

func TestAFileWhoseImportDidNotFinishStays(t *testing.T) {
	f := newFixture(t)
	f.put("a.gpx")
	intake, err := f.Take(t.Context(), f.rules, Choice{})
	f.must(err)
	_, err = intake.File(f.rules)
	f.must(err)
	f.want("a.gpx")
}

func TestAStalledUploadThatGoesOnInFailedIsReadAgain(t *testing.T) {
	f := newFixture(t)
	f.put("E-1/a.gpx")
	f.file(Choice{}, unreadable())
	if filed := f.file(Choice{}, unreadable()); filed != (Filed{}) {
		t.Errorf("an unchanged file was retried: %+v", filed)
	}
	f.must(f.write(f.paths()[0], []byte("the rest")))
	f.file(Choice{}, f.holding("E-1", 1))
	f.sweep()
	f.want("done/E-1/a.gpx")
}

func TestUploadsOfOneNameAllSurviveARetry(t *testing.T) {
	f := newFixture(t)
	name := strings.Repeat("n", 251) + ".gpx"
	for range 2 {
		f.put(name)
		f.file(Choice{}, unreadable())
	}
	f.put(name)
	f.file(Choice{Retry: true}, f.holding("E-1", 1))
	f.sweep()
	f.want("done/"+name, "done/"+name, "done/"+name)
}

func TestLogsWhoseDatabaseWasNotMovedKeepTheirExpiry(t *testing.T) {
	f := newFixture(t)
	f.put("a.db", "a.db-shm", "a.db-wal")
	if filed := f.file(Choice{}, f.holding("E-1", 28)); filed.Done != 1 {
		t.Fatalf("%+v", filed)
	}
	f.must(f.root.Rename(path.Join(path.Dir(f.paths()[0]), "a.db"), "a.db"))
	f.file(Choice{}, unreadable())
	f.pass(3 * oneDay)
	f.sweep()
	f.want("failed/a.db")
}

func TestFilesWhoseRecordsAreLostAreReadAgain(t *testing.T) {
	f := newFixture(t)
	f.put("a.json")
	f.file(Choice{}, f.holding("E-1", 28))
	f.must(f.write((&section{dir: path.Dir(f.paths()[0])}).recordsFile(), []byte("{damaged")))
	f.sweep()
	f.file(Choice{}, f.holding("E-1", 28))
	f.pass(3 * oneDay)
	f.sweep()
	f.want()
}
