package pg

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/model/staff"
)

// WholeRoster is every entry that can be read, in the order of the ids.
type WholeRoster struct {
	Entries []staff.Entry
	// State is that of the rows as they are. It differs from the rules' if they were edited.
	State retention.RosterState
}

// WholeRoster reads all of the roster.
func (v *View) WholeRoster(ctx context.Context) (whole WholeRoster, err error) {
	err = eachRosterRow(ctx, v.q, `true`, nil, func(row rosterRow) error {
		row.addTo(&whole.State, &v.Rules.Key)
		if row.owner.Valid {
			return nil
		}
		if entry, err := row.decode(); err == nil {
			whole.Entries = append(whole.Entries, *entry)
		}
		return nil
	})
	slices.SortFunc(whole.Entries, func(a, b staff.Entry) int { return cmp.Compare(a.ID, b.ID) })
	return whole, err
}

// RosterState sums up the rows as they are.
func (v *View) RosterState(ctx context.Context) (state retention.RosterState, err error) {
	err = eachRosterRow(ctx, v.q, `true`, nil, func(row rosterRow) error {
		row.addTo(&state, &v.Rules.Key)
		return nil
	})
	return state, err
}

func (r *rosterRow) addTo(state *retention.RosterState, key *retention.Key) {
	content := slices.Concat(key[:], r.token[:], r.owner.Bytes[:], r.entry)
	if r.status.String != string(staff.Listed) { // a purge may destroy such an entry
		content = append(content, r.status.String...)
	}
	sum := sha256.Sum256(content)
	state.Seal ^= int64(binary.LittleEndian.Uint64(sum[:]))
	state.HasDevices = state.HasDevices || staff.Kind(r.token[0]) == staff.Device
	if !r.owner.Valid {
		state.Entries++
	}
}

func rosterRows(entries []staff.Entry) (rows []rosterRow, err error) {
	for _, entry := range entries {
		names := entry.Names()
		own := rosterRow{token: tokenOf(names[0]), status: pgtype.Text{String: string(entry.Status), Valid: true}}
		entry.Status = ""
		if own.entry, err = json.Marshal(&entry); err != nil {
			return nil, errRosterDamaged
		}
		rows = append(rows, own)
		for _, name := range names[1:] {
			rows = append(rows, rosterRow{token: tokenOf(name), owner: pgtype.UUID{Bytes: own.token, Valid: true}})
		}
	}
	// In this order, the rows that one look-up reads lie together.
	slices.SortStableFunc(rows, func(a, b rosterRow) int { return bytes.Compare(a.token[:], b.token[:]) })
	return slices.CompactFunc(rows, func(a, b rosterRow) bool { return a.token == b.token }), nil
}

// ReplaceRoster gives the roster new files that hold the entries and nothing else.
// An edit that was made to the old one stays in the seal, for a check to find.
func (t *Tx) ReplaceRoster(ctx context.Context, old WholeRoster, entries []staff.Entry, wait time.Duration) error {
	rows, err := rosterRows(entries)
	if err == nil {
		err = lockTable(ctx, t.tx, `crumbs.roster`, wait)
	}
	if err != nil {
		return err
	}
	if _, err := t.tx.Exec(ctx, `TRUNCATE crumbs.roster`); err != nil {
		return err
	}
	state := retention.RosterState{Seal: t.Rules.Roster.Seal ^ old.State.Seal}
	table := Table{Name: "roster", Columns: []string{"token", "entry", "owner", "status"}}
	// The rows are frozen for the reason that rewrite gives.
	err = copyTuples(ctx, t.tx.Conn(), table.sqlName(), table, `FORMAT binary, FREEZE`, func(send func(Tuple) error) error {
		var tuple Tuple
		for _, row := range rows {
			row.addTo(&state, &t.Rules.Key)
			fields := [][]byte{row.token[:], row.entry, nil, []byte(row.status.String)}
			if row.owner.Valid {
				fields = [][]byte{row.token[:], nil, row.owner.Bytes[:], nil}
			}
			tuple = appendTuple(tuple[:0], fields)
			if err := send(tuple); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return t.SetRosterState(ctx, state)
}

// SetRosterState stores what the roster should sum up to.
func (t *Tx) SetRosterState(ctx context.Context, state retention.RosterState) error {
	_, err := t.tx.Exec(ctx, `UPDATE crumbs.settings SET roster_entries = $1, roster_has_devices = $2, roster_seal = $3`,
		state.Entries, state.HasDevices, state.Seal)
	return err
}

// MarkEntryErased leaves the entry with this current id to the next purge.
func (t *Tx) MarkEntryErased(ctx context.Context, employee string) error {
	token := [16]byte(tokenOf(staff.NameOf(staff.ID, employee)))
	var change retention.RosterState
	err := eachRosterRow(ctx, t.tx, `token = $1`, []any{token}, func(row rosterRow) error {
		row.addTo(&change, &t.Rules.Key)
		row.status.String = string(staff.Erased)
		row.addTo(&change, &t.Rules.Key)
		return nil
	})
	if err == nil {
		_, err = t.tx.Exec(ctx, `UPDATE crumbs.roster SET status = $2, kept_for = NULL WHERE token = $1`, token, staff.Erased)
	}
	if err == nil {
		_, err = t.tx.Exec(ctx, `UPDATE crumbs.settings SET roster_seal = roster_seal # $1`, change.Seal)
	}
	return err
}

// NoteKeptFor stores, by current id, a day that keeps each of these entries.
func (t *Tx) NoteKeptFor(ctx context.Context, days map[string]day.ID) error {
	var updates pgx.Batch
	for employee, id := range days {
		updates.Queue(`UPDATE crumbs.roster SET kept_for = $2 WHERE token = $1`, [16]byte(tokenOf(staff.NameOf(staff.ID, employee))), id.String())
	}
	return t.tx.SendBatch(ctx, &updates).Close()
}
