package retention_test

import (
	"testing"
	"time"

	"crumbs/model/retention"
)

func TestALaterHoldOnEverythingCoversAnUnseenInbox(t *testing.T) {
	swept := time.Date(2035, 6, 1, 0, 0, 0, 0, time.UTC)
	last := retention.FileSummary{At: swept, Groups: []retention.FileGroup{{Files: 3, Expires: swept.AddDate(0, 0, 1)}}}
	for everyone, wantOverdue := range map[bool]int64{true: 0, false: 3} {
		hold := retention.Hold{Number: 1, Everyone: everyone, From: retention.OpenFrom, To: retention.OpenTo}
		var holdings retention.Holdings
		holdings.CountUnseenInbox(&retention.Rules{Now: swept.AddDate(0, 0, 9), Policy: retention.Default(), Holds: []retention.Hold{hold}}, &last)
		if holdings.Overdue != wantOverdue {
			t.Errorf("with a hold on everyone %t, %d files are overdue, want %d", everyone, holdings.Overdue, wantOverdue)
		}
	}
}
