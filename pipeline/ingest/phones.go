package ingest

import (
	"context"
	"slices"

	"crumbs/model/phones"
)

// Phone notes what a phone's database shows of its own purging. A file that is
// refused for another employee's days leaves no trace.
func (s *documentSink) Phone(database *phones.Database) {
	check, ok := database.Check(s.run.rules)
	if !ok || slices.ContainsFunc(database.Days, func(d phones.Day) bool { return s.namesAnother(d.ID) }) {
		return
	}
	s.run.mutex.Lock()
	defer s.run.mutex.Unlock()
	s.run.phones = append(s.run.phones, check)
}

// savePhones comes before an input is remembered, since that one is not read again.
func (r *run) savePhones(ctx context.Context) error {
	r.mutex.Lock()
	checks := r.phones
	r.phones = nil
	r.mutex.Unlock()
	if len(checks) == 0 {
		return nil
	}
	return r.store.SavePhoneChecks(ctx, checks)
}
