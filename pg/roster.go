package pg

import (
	"context"
	"crypto/sha256"
	"errors"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/model/staff"
)

var errRosterDamaged = errors.New("the stored roster was changed by hand; run `crumbs verify`, and load the roster again")

// UnlessRosterDamaged is for a check, which reports the damage by itself.
func UnlessRosterDamaged(err error) error {
	if errors.Is(err, errRosterDamaged) {
		return nil
	}
	return err
}

// nameToken is a name's kind and a hash of it. The hash needs no key, as it lies
// beside the entry and goes with it.
type nameToken [16]byte

func tokenOf(name staff.Name) nameToken {
	sum := sha256.Sum256([]byte(name.Key))
	sum[0] = byte(name.Kind)
	return nameToken(sum[:])
}

// rosterRow has either an entry or an owner.
type rosterRow struct {
	token           nameToken
	entry           []byte
	owner           pgtype.UUID
	status, keptFor pgtype.Text
}

func (r *rosterRow) decode() (*staff.Entry, error) {
	entry := &staff.Entry{}
	if json.Unmarshal(r.entry, entry) != nil { // its error may quote the entry
		return nil, errRosterDamaged
	}
	entry.Status = staff.Status(r.status.String)
	return entry, nil
}

func eachRosterRow(ctx context.Context, q querier, condition string, args []any, visit func(rosterRow) error) error {
	var row rosterRow
	return forEach(ctx, q, `SELECT token, entry, owner, status, kept_for FROM crumbs.roster WHERE `+condition, args,
		[]any{(*[16]byte)(&row.token), &row.entry, &row.owner, &row.status, &row.keptFor}, func() error { return visit(row) })
}

// Roster looks people up. It reads a 256th of the table at a time and remembers
// that, so that a few look-ups cost next to nothing and many cost no more than
// reading it all. It is safe for concurrent use unless it is a View's.
type Roster struct {
	rules *retention.Rules
	with  func(context.Context, func(querier) error) error

	mutex sync.Mutex
	pages map[[2]byte]map[nameToken]rosterRow // by the start of their tokens
}

// Roster gives the stored roster, which may be empty. db may be nil if the rules have none.
func (db *DB) Roster(rules *retention.Rules) *Roster {
	return &Roster{rules: rules, with: func(ctx context.Context, use func(querier) error) error {
		return db.with(ctx, func(conn *pgx.Conn) error { return use(conn) })
	}}
}

// Roster gives the stored roster, which may be empty.
func (v *View) Roster() *Roster {
	return &Roster{rules: v.Rules, with: func(_ context.Context, use func(querier) error) error { return use(v.q) }}
}

func (r *Roster) row(ctx context.Context, token nameToken) (row rosterRow, found bool, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	start := [2]byte(token[:])
	page, read := r.pages[start]
	if !read {
		page = map[nameToken]rosterRow{}
		first, last := [16]byte{start[0], start[1]}, [16]byte{start[0], start[1]}
		for i := len(start); i < len(last); i++ {
			last[i] = 0xff
		}
		err := r.with(ctx, func(q querier) error {
			return eachRosterRow(ctx, q, `token BETWEEN $1 AND $2`, []any{first, last}, func(row rosterRow) error {
				page[row.token] = row
				return nil
			})
		})
		if err != nil {
			return row, false, err
		}
		if r.pages == nil {
			r.pages = map[[2]byte]map[nameToken]rosterRow{}
		}
		r.pages[start] = page
	}
	row, found = page[token]
	return row, found, nil
}

// Find gives the entry with an id, an email or a device, or nil.
func (r *Roster) Find(ctx context.Context, kind staff.Kind, name string) (*staff.Entry, error) {
	if r.rules.Roster.Entries == 0 || name == "" {
		return nil, nil
	}
	row, found, err := r.row(ctx, tokenOf(staff.NameOf(kind, name)))
	if found && row.owner.Valid {
		row, found, err = r.row(ctx, row.owner.Bytes)
	}
	if !found {
		return nil, err
	}
	return row.decode()
}

// Entry gives the entry with a current or former id, or nil.
func (r *Roster) Entry(ctx context.Context, employee string) (*staff.Entry, error) {
	return r.Find(ctx, staff.ID, employee)
}

// IDsOf gives all ids of the person with this one, the current id first.
func (r *Roster) IDsOf(ctx context.Context, employee string) ([]string, error) {
	entry, err := r.Entry(ctx, employee)
	if entry == nil {
		return []string{employee}, err
	}
	return entry.IDs(), nil
}

// TermsOf gives the terms of the person with the id, listed or not.
func (r *Roster) TermsOf(ctx context.Context, employee string) (day.Terms, error) {
	entry, err := r.Entry(ctx, employee)
	if err != nil {
		return day.Terms{}, err
	}
	return r.rules.TermsOf(employee, entry)
}

// Leaver is the entry of someone who is no longer listed.
type Leaver struct {
	staff.Entry
	// KeptFor is a day of theirs that was stored when they were last looked at, or zero.
	KeptFor day.ID
}

// Leavers gives the entries with one of the statuses. It passes over damaged ones, so that they stop no purge.
func (r *Roster) Leavers(ctx context.Context, statuses ...staff.Status) (leavers []Leaver, err error) {
	if r.rules.Roster.Entries == 0 {
		return nil, nil
	}
	err = r.with(ctx, func(q querier) error {
		return eachRosterRow(ctx, q, `status <> 'listed' AND status = ANY($1)`, []any{statuses}, func(row rosterRow) error {
			if entry, err := row.decode(); err == nil {
				keptFor, _ := day.ParseID(row.keptFor.String)
				leavers = append(leavers, Leaver{*entry, keptFor})
			}
			return nil
		})
	})
	return leavers, err
}

// CurrentIDs gives the current id for those of the ids that are former ones.
func (r *Roster) CurrentIDs(ctx context.Context, ids []string) (map[string]string, error) {
	current := map[string]string{}
	if r.rules.Roster.Entries == 0 {
		return current, nil
	}
	tokens := make([][16]byte, len(ids))
	for i, id := range ids {
		tokens[i] = tokenOf(staff.NameOf(staff.ID, id))
	}
	var (
		place int
		owner rosterRow
	)
	return current, r.with(ctx, func(q querier) error {
		// OFFSET 0 holds the planner, which has no statistics, to one look-up for each id.
		return forEach(ctx, q, `
			SELECT place, (SELECT entry FROM crumbs.roster WHERE token = former.owner)
			FROM unnest($1::uuid[]) WITH ORDINALITY AS given (token, place),
			LATERAL (SELECT owner FROM crumbs.roster WHERE token = given.token AND owner IS NOT NULL OFFSET 0) former`,
			[]any{tokens}, []any{&place, &owner.entry}, func() error {
				if entry, err := owner.decode(); err == nil {
					current[ids[place-1]] = entry.ID
				}
				return nil
			})
	})
}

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
