package inbox

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"testing"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/retention"
)

func TestAFileGoesWhenItsFirstDayExpires(t *testing.T) {
	f := newFixture(t)
	f.put("E-1/a.gpx")
	result := f.holding("E-1", 1, 20)
	f.file(Choice{}, result)

	f.rules.Now = result.FirstExpiry.Add(-time.Second)
	f.sweep()
	f.want("done/E-1/a.gpx")

	f.rules.Now = result.FirstExpiry.Add(26 * time.Hour)
	counts := f.holdings()
	delay := ledger.DelayOf(f.rules, f.sweep().Destroyed)
	if counts.Overdue != 1 || delay.WorstSeconds != 26*3600 || delay.Late == nil {
		t.Errorf("counts %+v, delay %+v", counts, delay)
	}
	f.want()
	if own, _ := f.list(ownFolder); len(own) != 1 {
		t.Errorf("%d files of the inbox's own are left, want only the marker", len(own))
	}
}

func TestAFileThatCameExpiredIsNotLate(t *testing.T) {
	f := newFixture(t)
	f.put("old.json")
	f.file(Choice{}, f.holding("E-1", 90))
	if delay := ledger.DelayOf(f.rules, f.sweep().Destroyed); delay.Count != 1 || delay.WorstSeconds != 0 {
		t.Errorf("delay %+v", delay)
	}
}

func TestAFailedFileWithAnExpiredDayCanBeRetriedAndIsNotLate(t *testing.T) {
	f := newFixture(t)
	f.put("partly.json")
	result := f.holding("E-1", 1, 35)
	result.Summary = unreadable().Summary
	f.file(Choice{}, result)
	f.pass(19 * time.Hour)
	if swept := f.sweep(); swept.Others.Held != 0 {
		t.Errorf("got %+v", swept)
	}
	f.want("failed/partly.json")
	f.pass(5 * time.Hour)
	if delay := ledger.DelayOf(f.rules, f.sweep().Destroyed); delay.WorstSeconds != 24*3600 || delay.Late != nil {
		t.Errorf("delay %+v", delay)
	}
	f.want()
}

func TestWhatWasNeverReadGoesAfterTheRetentionPeriod(t *testing.T) {
	f := newFixture(t)
	f.put("E-1/broken.gpx")
	f.file(Choice{}, unreadable())
	f.put("E-2/.big.gpx.Xa81kd", "done/dropped-here.gpx", "growing.gpx")
	f.pass(29 * oneDay)
	f.sweep()
	f.want("E-2/.big.gpx.Xa81kd", "done/dropped-here.gpx", "failed/E-1/broken.gpx", "growing.gpx")
	f.put("growing.gpx")
	f.pass(oneDay)
	f.sweep()
	f.want()
}

func TestARetryGivesNoNewLease(t *testing.T) {
	for name, retry := range map[string]func(f *fixture){
		"in place": func(f *fixture) { f.file(Choice{Retry: true}, unreadable()) },
		"moved back under another name": func(f *fixture) {
			f.must(f.root.Rename(f.paths()[0], "again.gpx"))
			f.sweep()
			intake := f.read(Choice{}, unreadable())
			r := intake.attempts[0].record
			r.Arrived, r.AgeFrom = f.rules.Now, f.rules.Now // the move's ctime, had the days really passed
			_, err := intake.File(f.rules)
			f.must(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.put("again.gpx")
			f.file(Choice{}, unreadable())
			f.pass(20 * oneDay)
			retry(f)
			f.sweep()
			f.want("failed/again.gpx")
			f.pass(10 * oneDay)
			f.sweep()
			f.want()
		})
	}
}

func TestAShorterPolicyPullsFilesInForGood(t *testing.T) {
	f := newFixture(t)
	f.put("week-old.json")
	f.file(Choice{}, f.holding("E-1", 7))
	f.put("broken.json")
	f.file(Choice{}, unreadable())

	f.sweep()
	f.put("unswept.json")

	f.setRetention(7)
	f.setRetention(30)
	f.sweep()
	f.want("failed/broken.json", "unswept.json")
	f.pass(7 * oneDay)
	f.sweep()
	f.want()
}

func TestHoldsKeepFiles(t *testing.T) {
	const read, named, unnamed = "done/read.json", "failed/E-1/named.gpx", "failed/unnamed.gpx"
	for name, c := range map[string]struct {
		employee string
		age      int
		kept     []string
	}{
		"of one of its days":    {"e-1", 2, []string{read, named, unnamed}},
		"of another day":        {"E-1", 3, []string{named, unnamed}},
		"of someone else":       {"E-2", 2, []string{named, unnamed}},
		"of everyone, long ago": {"", 200, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.put("read.json")
			f.file(Choice{}, f.holding("E-1", 2, 9))
			f.put("E-1/named.gpx", "unnamed.gpx")
			f.file(Choice{}, unreadable())
			hold := retention.Hold{Number: 1, Everyone: c.employee == "", Person: f.rules.Key.Person(c.employee)}
			hold.From = f.holding("", c.age).Days[0].Date
			hold.To = hold.From
			f.rules.Holds = []retention.Hold{hold}

			f.pass(100 * oneDay)
			if held := f.sweep().Others.Held; held != int64(len(c.kept)) {
				t.Errorf("%d files count as held", held)
			}
			f.want(c.kept...)
			f.rules = f.rules.Releasing([]int64{1})
			if delay := ledger.DelayOf(f.rules, f.sweep().Destroyed); delay != nil && delay.WorstSeconds > 0 {
				t.Errorf("the time under the hold counts as delay: %+v", delay)
			}
			f.want()
		})
	}
}

func TestTheNextSweepCountsWhatAKilledOneDestroyed(t *testing.T) {
	f := newFixture(t)
	f.put("a.json")
	f.file(Choice{}, f.holding("E-1", 40))
	killed := errors.New("killed")
	if err := f.Sweep(t.Context(), f.rules, f.sweepNumber, func(Swept, error) error { return killed }); !errors.Is(err, killed) {
		t.Fatal(err)
	}
	f.want()
	if first, second := f.sweep(), f.sweep(); len(first.Destroyed) != 1 || len(second.Destroyed) != 0 {
		t.Errorf("counted %d and then %d", len(first.Destroyed), len(second.Destroyed))
	}
}

func TestTheNextSweepDoesNotCountWhatAKilledOneRecorded(t *testing.T) {
	f := newFixture(t)
	f.put("a.json")
	f.file(Choice{}, f.holding("E-1", 40))
	_ = f.Sweep(t.Context(), f.rules, f.sweepNumber, func(Swept, error) error {
		f.sweepNumber++
		return errors.New("killed")
	})
	if again := f.sweep().Destroyed; again != nil {
		t.Errorf("%d counted again", len(again))
	}
}

func TestAFileWhoseMoveWasCutOffIsCountedOnce(t *testing.T) {
	f := newFixture(t)
	f.put("a.json")
	f.file(Choice{}, f.holding("E-1", 40))
	f.must(f.root.Rename(f.paths()[0], "a.json"))
	first := f.sweep()
	f.file(Choice{}, f.holding("E-1", 40))
	if second := f.sweep(); len(first.Destroyed) != 0 || len(second.Destroyed) != 1 {
		t.Errorf("counted %d and then %d", len(first.Destroyed), len(second.Destroyed))
	}
}

func TestABatchIsPassedOverUntilSomethingIsDue(t *testing.T) {
	for name, change := range map[string]func(f *fixture){
		"time":   func(f *fixture) { f.pass(21 * oneDay) },
		"policy": func(f *fixture) { f.setRetention(7) },
		"erasure": func(f *fixture) {
			f.rules.Erasures = map[retention.Person]retention.Erasure{f.rules.Key.Person("E-1"): {At: f.rules.Now, Through: f.today()}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.put("a.json")
			f.file(Choice{}, f.holding("E-1", 10))
			f.sweep()
			if f.summaryOf(&section{dir: path.Dir(f.paths()[0])}, f.rules, f.rules.Now) == nil {
				t.Error("the batch would be read again")
			}
			change(f)
			f.sweep()
			f.want()
		})
	}
}

func TestAnErasedFileIsOverdueAGracePeriodAfterItsHold(t *testing.T) {
	f := newFixture(t)
	f.put("a.json")
	f.file(Choice{}, f.holding("E-1", 1))
	f.sweep()
	f.rules.Holds = []retention.Hold{{Number: 1, Everyone: true, To: retention.OpenTo}}
	f.rules.Erasures = map[retention.Person]retention.Erasure{f.rules.Key.Person("E-1"): {At: f.rules.Now, Through: f.today()}}
	f.pass(3 * oneDay)
	f.sweep()
	f.want("done/a.json")
	f.rules = f.rules.Releasing([]int64{1})
	for _, overdue := range []int64{0, 1} {
		f.pass(oneDay)
		if counts := f.holdings(); counts.Overdue != overdue {
			t.Errorf("%d overdue, want %d", counts.Overdue, overdue)
		}
	}
	f.sweep()
	f.want()
}

func TestAShorterPolicyExcusesOnlyTheFilesThatItCutShort(t *testing.T) {
	f := newFixture(t)
	for _, age := range []int{10, 28} {
		f.put("a.json")
		f.file(Choice{}, f.holding("E-1", age))
	}
	f.pass(5 * oneDay)
	f.setRetention(7)
	if delay := ledger.DelayOf(f.rules, f.sweep().Destroyed); delay.Count != 2 || delay.Late == nil || delay.Late.Count != 1 {
		t.Errorf("delay %+v", delay)
	}
}

func TestAHalfDestroyedPhoneFolderIsFinished(t *testing.T) {
	f := newFixture(t)
	f.put("p.cblite2/db.sqlite3", "p.cblite2/db.sqlite3-wal")
	f.file(Choice{}, f.holding("E-1", 40))
	f.must(f.root.Remove(f.paths()[0]))
	f.sweep()
	f.want()
}

func TestASweepDoesNotFollowLinks(t *testing.T) {
	f := newFixture(t)
	outside := filepath.Join(t.TempDir(), "archive.gpx")
	f.must(os.WriteFile(outside, nil, 0o600))
	f.put("p.cblite2/db.sqlite3")
	for _, name := range []string{"folder", "done/folder", "p.cblite2/Attachments", path.Join(failedFolder, newBatchName(f.rules.Now))} {
		f.must(f.root.Symlink(filepath.Dir(outside), name))
	}
	f.must(f.root.Symlink(outside, "file.gpx"))
	f.pass(31 * oneDay)
	f.sweep()
	f.want()
	if _, err := os.Stat(outside); err != nil {
		t.Error(err)
	}
}
