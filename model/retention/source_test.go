package retention_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"crumbs/model/day"
	"crumbs/model/retention"
)

func TestASourceCountsEachDayOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var all retention.SourceDays
		distinct := map[int]bool{}
		for _, dates := range rapid.SliceOf(rapid.SliceOf(rapid.IntRange(20000, 20030))).Draw(t, "files") {
			var file retention.SourceDays
			for _, date := range dates {
				file.Note(retention.Person{1}, day.Date(date), 30)
				distinct[date] = true
			}
			all.Add(file)
		}
		if got := all.Of(retention.Person{1}); got != int64(len(distinct)) || all.Of(retention.Person{2}) != 0 {
			t.Errorf("%d days, want %d", got, len(distinct))
		}
	})
}

func TestASourceIsJudgedByEachPersonsRetentionAndItsAge(t *testing.T) {
	const date day.Date = 20000
	rules := retention.Rules{Now: (date + 10).UTC(), Policy: retention.Default()}
	source := retention.Source{ReadAt: rules.Now}
	source.Days.Note(retention.Person{1}, date, 7)
	source.Days.Note(retention.Person{2}, date, 30)
	if got := rules.JudgeSources(source); got != (retention.SourceStanding{Days: 2, Expired: 1}) {
		t.Errorf("at first: %+v", got)
	}
	rules.Now = rules.Now.Add(21 * 24 * time.Hour)
	if got := rules.JudgeSources(source); got != (retention.SourceStanding{Days: 2, Expired: 2, Unseen: 1}) {
		t.Errorf("three weeks later: %+v", got)
	}
}
