package retention_test

import (
	"testing"
	"time"

	"crumbs/model/day"
	"crumbs/model/retention"
)

func TestAHoldThatAnUnseenPlaceDoesNotKnowOfLeavesOpenWhetherItIsOverdue(t *testing.T) {
	swept, anna := time.Date(2035, 6, 1, 0, 0, 0, 0, time.UTC), retention.Person{1}
	date, expiry := day.DateOf(swept, time.UTC)-29, swept.AddDate(0, 0, 1)
	inbox := retention.FileSummary{At: swept, Groups: []retention.FileGroup{{Files: 1, Expires: expiry, LastHold: 1}}}
	backup := retention.BackupSummary{Dates: []retention.BackupDate{{Date: date, LastHold: 1, Groups: []retention.DayGroup{{Days: 1, ExpiresAt: expiry.Unix()}}}}}
	for name, c := range map[string]struct {
		hold           retention.Hold
		overdue, maybe bool
	}{
		"on everything":     {hold: retention.Hold{Number: 2, Everyone: true, To: retention.OpenTo}},
		"on a person":       {hold: retention.Hold{Number: 2, Person: anna, To: retention.OpenTo}, maybe: true},
		"known to miss it":  {hold: retention.Hold{Number: 1, Person: anna, To: retention.OpenTo}, overdue: true},
		"on later dates":    {hold: retention.Hold{Number: 2, Person: anna, From: date + 35, To: retention.OpenTo}, overdue: true},
		"released long ago": {hold: retention.Hold{Number: 2, Person: anna, To: retention.OpenTo, ReleasedAt: swept.AddDate(0, 0, 5)}, overdue: true, maybe: true},
	} {
		rules := &retention.Rules{Now: swept.AddDate(0, 0, 9), Policy: retention.Default(), Holds: []retention.Hold{c.hold}}
		var files, days retention.Holdings
		files.CountUnseenInbox(rules, &inbox)
		days.CountBackup(rules, &backup, nil)
		for _, got := range []retention.Standing{files.Standing, days.Standing} {
			if got.Total() != 1 || got.Overdue > 0 != c.overdue || got.MaybeOverdueSince.IsZero() == c.maybe {
				t.Errorf("with a hold %s: %+v", name, got)
			}
		}
	}
}

func TestWhatHasSeveralIDsOfOnePersonCountsOnce(t *testing.T) {
	current, former, other := retention.Person{1}, retention.Person{2}, retention.Person{3}
	var holdings retention.Holdings
	holdings.NoteShared([]retention.Person{current, former, other}, retention.Remains{Left: 1})
	holdings.Note(former, retention.Remains{Left: 2})
	if got := holdings.RemainsOf([]retention.Person{current, former}).Left; got != 3 {
		t.Errorf("%d are left, want 3", got)
	}
	erasures := map[retention.Person]retention.Erasure{current: {Number: 1}, former: {Number: 1}, other: {Number: 2}}
	if got := (retention.Copies{retention.Inboxes: holdings}).IncompleteErasures(erasures)[retention.ErasureUnfinished]; got != 2 {
		t.Errorf("%d erasures are unfinished, want 2", got)
	}
}
