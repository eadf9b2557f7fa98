package pg

import (
	"context"

	"crumbs/model/staff"
)

// WithFormerIDs gives the ids of each person who has several. It passes over damaged entries.
func (r *Roster) WithFormerIDs(ctx context.Context) (people [][]string, err error) {
	if r.rules.Roster.Entries == 0 {
		return nil, nil
	}
	first, end := [16]byte{byte(staff.ID)}, [16]byte{byte(staff.ID) + 1}
	err = r.with(ctx, func(q querier) error {
		const owners = `token = ANY(array(SELECT owner FROM crumbs.roster WHERE token >= $1 AND token < $2 AND owner IS NOT NULL))`
		return eachRosterRow(ctx, q, owners, []any{first, end}, func(row rosterRow) error {
			if entry, err := row.decode(); err == nil {
				people = append(people, entry.IDs())
			}
			return nil
		})
	})
	return people, err
}
