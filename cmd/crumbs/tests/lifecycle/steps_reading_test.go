package lifecycle_test

import (
	"encoding/json"
	"strings"
)

func init() {
	register(
		step{name: "get", weight: 3, do: (*site).get},
		step{name: "status", weight: 3, do: (*site).status},
		step{name: "report", weight: 2, do: func(s *site) { s.checkReport(s.somePeriod()) }},
	)
}

func (s *site) get() {
	person := pick(s, people...)
	var ids []string
	for line := range strings.Lines(s.crumbs([]int{0}, "get", person, "--all").Stdout) {
		var doc struct {
			ID string `json:"_id"`
		}
		s.must(json.Unmarshal([]byte(line), &doc))
		ids = append(ids, doc.ID)
	}
	s.wantDays("what get prints", ids, filter(s.liveDays(), func(d day) bool { return d.person == person }))
}

func (s *site) status() {
	result := s.crumbs([]int{0, 4}, "status")
	surely, maybe := s.overdue()
	mayHaveStopped, undecided := s.now.Sub(s.purgeJob) > s.grace, s.inDoubt && !s.mounted
	if red := result.Code != 0; !red && surely || red && !maybe && !mayHaveStopped && !undecided {
		s.t.Fatalf("status exits with %d, and the model says overdue: %t\n%s", result.Code, surely, result.Output())
	}
}
