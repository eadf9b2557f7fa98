package inbox

import (
	"path"
	"testing"
	"time"
)

const oneYear = 365 * oneDay

func TestAWrongClockDestroysNoFreshUpload(t *testing.T) {
	for name, jumps := range map[string][]time.Duration{
		"ahead from the start": {oneYear, 0},
		"ahead later":          {0, oneYear},
		"behind, then right":   {-oneYear, oneYear},
		"there and back":       {0, -oneYear, oneYear},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.put("a.json")
			for _, jump := range jumps {
				f.skewDatabase(jump)
				f.sweep()
				f.want("a.json")
			}
			f.file(Choice{}, unreadable())
			f.pass(29 * oneDay)
			f.sweep()
			f.want("failed/a.json")
			f.pass(oneDay)
			f.sweep()
			f.want()
		})
	}
}

func TestAHostsClockThatIsAheadDestroysNoFreshUpload(t *testing.T) {
	f := newFixture(t)
	f.put("a.json")
	f.skew = -oneYear
	f.sweep()
	f.want("a.json")
}

func TestRecordsDatedInTheFutureHeal(t *testing.T) {
	f := newFixture(t)
	f.skewDatabase(oneYear)
	f.put("broken.json")
	f.file(Choice{}, unreadable())
	f.skewDatabase(-oneYear)
	f.put("a.json")
	result := f.holding("E-1", 20)
	f.skewDatabase(oneYear)
	f.file(Choice{}, result)
	f.skewDatabase(-oneYear)

	f.sweep()
	f.want("done/a.json", "failed/broken.json")
	f.pass(11 * oneDay)
	f.sweep()
	f.want("failed/broken.json")
	f.pass(19 * oneDay)
	f.sweep()
	f.want()
}

func TestAFileDatedInTheFutureIsImported(t *testing.T) {
	f := newFixture(t)
	f.put("a.json")
	f.pass(-oneYear)
	f.sweep()
	f.pass(time.Hour)
	if filed := f.file(Choice{Settle: time.Minute}, f.holding("E-1", 1)); filed.Done != 1 {
		t.Errorf("%+v", filed)
	}
}

func TestALateFileThatWasRemovedByHandIsStillAccountedFor(t *testing.T) {
	f := newFixture(t)
	f.put("a.json")
	f.file(Choice{}, f.holding("E-1", 28))
	f.sweep()
	f.pass(5 * oneDay)
	f.must(f.root.RemoveAll(path.Dir(f.paths()[0])))
	before, swept, after := f.holdings(), f.sweep(), f.holdings()
	if before.Overdue != 1 || swept.Others.Overdue != 1 || len(swept.Destroyed) != 0 || after.Total() != 0 {
		t.Errorf("before %+v, swept %+v, after %+v", before, swept, after)
	}
}

func TestABatchGetsASecondLook(t *testing.T) {
	f := newFixture(t)
	f.put("E-1/a.json")
	f.file(Choice{}, f.holding("E-1", 1))
	f.sweep()
	name := f.paths()[0]
	batch := &section{dir: path.Dir(path.Dir(name))}
	f.must(f.write(name, []byte("the rest of a stalled upload")))
	for _, c := range []struct {
		wait       time.Duration
		passedOver bool
	}{{time.Hour, true}, {recheckAfter, false}} {
		f.pass(c.wait)
		if f.sweep(); (f.summaryOf(batch, f.rules, f.rules.Now) != nil) != c.passedOver {
			t.Errorf("after %v the batch is passed over: %t", c.wait, !c.passedOver)
		}
	}
}
