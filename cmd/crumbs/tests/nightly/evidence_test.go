package nightly_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
)

// findings gives the count of each finding of a report.
func (s site) findings(code int) map[string]int {
	s.T.Helper()
	type finding struct {
		Code  string
		Count int
	}
	counts := map[string]int{}
	for _, f := range clitest.JSON[struct{ Findings []finding }](s.Crumbs, code, "report").Findings {
		counts[f.Code] = f.Count
	}
	return counts
}

func TestAnUnseenInboxWithNoSweepOnRecordBecomesOverdue(t *testing.T) {
	s := siteWithClock(t)
	s.SQL(`UPDATE crumbs.inboxes SET last_sweep = NULL`)
	s.must(os.Rename(s.path("inbox"), s.path("unmounted")))
	overdueAfter := func(days, code int) int {
		s.Clock.SetOffset(time.Duration(days) * 24 * time.Hour)
		s.Expect(0, "purge")
		return s.status(code).FilesOverdue
	}
	want(t, "within the retention period", overdueAfter(29, 0), 0)
	want(t, "after it", overdueAfter(32, 4), 1)

	s.Expect(0, "inbox", "forget", "inbox", "--yes")
	s.status(0)
	found := s.findings(4)
	want(t, "overdue stretches", found["files-overdue"], 1)
	want(t, "forgotten inboxes", found["inbox-forgotten"], 1)
}

func TestAReportNamesWhatAnOperatorDiscardedOrForgot(t *testing.T) {
	s := readySite(t)
	s.WriteGPX("inbox/uploads/a.gpx", drive(3)...)
	s.run(3)
	s.Expect(0, "inbox", "discard", "inbox/failed", "--yes")
	s.WriteGPX("inbox/uploads/b.gpx", drive(4)...)
	s.run(3)
	s.Expect(0, "hold", "add", "E-2", "--case", "C")
	s.Expect(0, "inbox", "discard", "inbox/failed", "--yes", "--include-held")
	s.SQL(`INSERT INTO crumbs.temp_folders (host, path, parent) VALUES ('gone', '/gone/crumbs-1', '')`)
	s.Expect(0, "purge", "--forget-temp-files")

	found := s.findings(0)
	want(t, "discarded", found["files-discarded"], 2)
	want(t, "of them held", found["held-files-discarded"], 1)
	want(t, "temporary folders", found["temp-files-forgotten"], 1)
}

func TestOnlyNewPointsCountAsAnArrival(t *testing.T) {
	s := readySite(t)
	lastArrival := func() time.Time {
		return clitest.JSON[struct{ LastArrivalAt time.Time }](s.Crumbs, 0, "status").LastArrivalAt
	}
	want(t, "before any", lastArrival().IsZero(), true)
	s.WriteJSON("inbox/a.json", clitest.Day("E-1", 2, 3))
	s.run(0)
	first := lastArrival()
	want(t, "after a day", first.IsZero(), false)

	s.WriteJSON("inbox/again.json", clitest.Day("E-1", 2, 3))
	s.Write("inbox/feed.json", []byte(`{"results":[],"last_seq":"7"}`))
	s.Write("inbox/empty.json", nil)
	s.Write("inbox/reply.json", []byte(`{"error":"Unauthorized"}`))
	s.run(3)
	want(t, "after a repeat, an empty feed and an error reply", lastArrival(), first)

	server := s.serve("--listen", ":0")
	_, metrics := server.get("/metrics")
	server.stop()
	want(t, "in the metrics", strings.Contains(metrics, fmt.Sprintln("crumbs_last_arrival_timestamp_seconds", first.Unix())), true)
}
