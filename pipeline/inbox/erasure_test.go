package inbox

import (
	"testing"
	"time"

	"crumbs/model/outcome"
	"crumbs/model/retention"
	"crumbs/pipeline/ingest"
)

func TestANameIsNoEvidence(t *testing.T) {
	f := newFixture(t)
	f.put("12/broken.gpx")
	f.file(Choice{}, unreadable())
	f.put("12/notes.txt")
	f.file(Choice{}, ingest.Result{})
	f.put("12.jsonl", ".12.json.Xa81kd")
	f.must(f.makeFolder("phones/12"))
	f.erase("12")
	f.identify(f.holding("E-1", 1))
	f.sweep()
	f.want(".12.json.Xa81kd", "12.jsonl", "done/12/notes.txt", "failed/12/broken.gpx")
	f.wantRemains("12", retention.Remains{Unknown: 2})

	f.pass(29 * oneDay)
	if h := f.holdings(); h.Overdue+h.Awaiting > 0 {
		t.Errorf("a file that may be anyone's is due: %+v", h.Standing)
	}
	f.pass(oneDay)
	f.sweep()
	f.wantRemains("12", retention.Remains{})
}

func TestAnUnreadableFileDoesNotReopenAnEarlierErasure(t *testing.T) {
	f := newFixture(t)
	f.pass(-10 * time.Minute)
	f.erase("E-1")
	f.pass(10 * time.Minute)
	f.put("broken.gpx")
	f.file(Choice{}, unreadable())
	f.wantRemains("E-1", retention.Remains{})
}

func TestARejectedDocumentIsAnyonesUnlessItIsNamed(t *testing.T) {
	for name, unknown := range map[string]int64{"named": 0, "unnamed": 1} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.put("a.json")
			result := f.holding("E-1", 1)
			result.Documents[outcome.SchemaViolation]++
			result.Problems = []ingest.Problem{{Reason: outcome.SchemaViolation}}
			if unknown == 0 {
				result.Problems[0].Document = result.Days[0].String()
			}
			f.file(Choice{}, result)
			f.erase("E-2")
			f.wantRemains("E-2", retention.Remains{Unknown: unknown})
		})
	}
}

func TestAWaitingFileWithAColleaguesDaysIsImportedFirst(t *testing.T) {
	f := newFixture(t)
	f.put("fleet.json")
	fleet := f.holding("E-1", 1)
	fleet.Days = append(fleet.Days, f.holding("E-2", 1).Days...)
	f.erase("E-1")
	f.identify(fleet)
	if swept := f.sweep(); swept.After.AwaitingRun != 1 {
		t.Errorf("%+v", swept)
	}
	f.wantRemains("E-1", retention.Remains{Left: 1})
	f.file(Choice{}, fleet)
	f.sweep()
	f.want()
}

func TestAnUploadThatOverwritesAnIdentifiedOneIsNew(t *testing.T) {
	f := newFixture(t)
	f.put("a.json", "b.json")
	f.erase("E-1")
	f.identify(f.holding("E-1", 1))
	f.must(f.write("a.json", []byte("another")))
	f.sweep()
	f.want("a.json")
	f.wantRemains("E-1", retention.Remains{Unknown: 1})
}

func TestAFailedFileThatIsMovedBackStillCountsAgainstAnErasure(t *testing.T) {
	f := newFixture(t)
	f.put("broken.gpx")
	f.file(Choice{}, unreadable())
	f.sweep()
	f.erase("E-1")
	f.skewDatabase(oneDay)
	f.must(f.root.Rename(f.paths()[0], "again.gpx"))
	f.wantRemains("E-1", retention.Remains{Unknown: 1})
	f.sweep()
	f.wantRemains("E-1", retention.Remains{Unknown: 1})
}
