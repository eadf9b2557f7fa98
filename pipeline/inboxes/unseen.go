package inboxes

import (
	"time"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg"
)

// lastKnownFiles gives what to judge an inbox by that cannot be seen. If no sweep
// of it is on record, as after an upgrade, nothing says that it was empty. It then
// counts as one unread file that arrived with its last run.
func lastKnownFiles(rules *retention.Rules, place *pg.Inbox) *retention.FileSummary {
	if !place.LastSweep.At.IsZero() {
		return &place.LastSweep
	}
	arrived := place.RanAt
	if arrived.Unix() == 0 {
		arrived = place.AddedAt
	}
	days := rules.DaysAt(arrived)
	files := retention.FileGroup{Files: 1, Expires: arrived.AddDate(0, 0, days), UnknownSince: time.Unix(0, 0), LastHold: rules.LastHold()}
	date := day.DateOf(arrived, time.UTC)
	for _, hold := range rules.Holds {
		if hold.From <= date+1 && date-day.Date(days)-1 <= hold.To {
			files.Holds = append(files.Holds, hold.Number)
		}
	}
	return &retention.FileSummary{At: arrived, Groups: []retention.FileGroup{files}}
}
