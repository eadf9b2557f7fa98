package lifecycle_test

import "fmt"

func init() {
	register(
		step{name: "edit a row by hand, and close the incident", weight: 1, when: func(s *site) bool { return len(s.editableDays()) > 0 }, do: (*site).editByHand},
		step{name: "rotate the signing key", weight: 1, do: (*site).rotateKey},
	)
}

func (m *model) editableDays() []day {
	return filter(m.liveDays(), func(d day) bool { return !m.held(d) })
}

const (
	deleteRow    = `DELETE FROM crumbs.tracking`
	editDocument = `UPDATE crumbs.tracking SET doc = jsonb_set(doc, '{thresholdM}', '152')`
	extendExpiry = `UPDATE crumbs.tracking SET expires_at = expires_at + interval '8760 hours',
		doc = jsonb_set(doc, '{expiresAt}', to_jsonb((doc -> 'expiresAt')::bigint + 8760 * 3600))`
)

func (s *site) editByHand() {
	s.editDay(pick(s, s.editableDays()...), pick(s, deleteRow, editDocument, extendExpiry))
}

// editDay costs that day alone, and fails every period that has begun.
func (s *site) editDay(d day, edit string) {
	edit += fmt.Sprintf(` WHERE id = 'track:%s'`, d)
	s.note("%s", edit)
	s.sql(edit)
	s.crumbs([]int{4}, "verify")
	s.crumbs([]int{0}, "incident", "close", "--ref", s.newName("incident"), "--yes")
	s.destroy(d)
	for life := s.lifetime(); life.from <= life.to; life.from++ {
		s.late[life.from], s.maybeLate[life.from] = true, true
	}
	s.purge()
	s.checkReport(period{dateOf(s.now), dateOf(s.now)})
}

// rotateKey shows that a report still verifies with its own key, and the next one only with the new key.
func (s *site) rotateKey() {
	sign := func() (report, key string) {
		report = s.newName("report") + ".json"
		signed := decode[struct{ KeyFingerprint string }](s, s.crumbs([]int{0, 4}, "report", "--out", report, "--json"))
		return report, signed.KeyFingerprint
	}
	before, oldKey := sign()
	s.crumbs([]int{0}, "key", "rotate", "--yes")
	after, newKey := sign()
	for key, own := range map[string]string{oldKey: before, newKey: after} {
		public := s.c.Write("key.pub.pem", []byte(s.ask([]int{0}, "key", "show", key).Stdout))
		for _, report := range []string{before, after} {
			s.ask([]int{map[bool]int{true: 0, false: 4}[report == own]}, "verify", "--report", report, "--key", public)
		}
	}
}
