package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/redact"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/stored"
)

const (
	pageRows   = 64
	maxReaders = 16
)

// editedRow is a row that is not as crumbs wrote it.
type editedRow struct {
	pg.RowMeta
	table pg.DayTable
	why   error
	// hash identifies the row as it is now. If a hold keeps the row, the incident's baseline lists
	// this hash.
	hash int64
	// restored is the row with the expiry and seal that make it intact, if any do.
	restored *pg.RowMeta
}

func (c *check) findEditedRows(ctx context.Context) error {
	if c.checked.KeyChanged {
		c.found(ledger.KeyChanged, "%s, so no seal can be checked", ledger.KeyChanged.Label())
	}
	intact := map[retention.Token]bool{}
	skip, unread := map[pg.DayTable][]uint32{}, map[pg.DayTable]bool{}
	for _, group := range c.groups {
		token := c.tokenOf(group)
		if intact[token] = true; c.scope == ChangedRows && c.checked.RowGroups[token] {
			skip[group.Table] = append(skip[group.Table], group.XMin)
		} else {
			unread[group.Table] = true
		}
	}
	edited, faulty, err := c.readRows(ctx, slices.Collect(maps.Keys(unread)), skip)
	if err == nil {
		err = c.findForbidden(ctx, faulty)
	}
	if err != nil {
		return err
	}
	for _, group := range c.groups {
		if faulty[groupName{group.Table, group.XMin}] {
			delete(intact, c.tokenOf(group))
		}
	}
	slices.SortFunc(edited, func(a, b editedRow) int { return cmp.Compare(a.RawID, b.RawID) })
	for _, row := range edited {
		if !c.checked.KeyChanged || row.restored == nil {
			c.found(ledger.RowsEdited, "%s: %s", redact.Printable(row.RawID), row.why)
		}
	}
	c.planRowRepairs(edited)
	if maps.Equal(intact, c.checked.RowGroups) {
		return nil
	}
	return c.db.SaveChecked(ctx, intact)
}

// tokenOf names a group of rows that was found intact. It is a keyed hash, so nobody can mark
// an edited row as checked. After a restore no token matches, and every row is read once.
func (c *check) tokenOf(g pg.RowGroup) retention.Token {
	return c.rules.Key.Token(fmt.Appendf(nil, "checked %s %d %d %d %d %d", g.Table.Name, g.File, g.XMin, g.Rows, g.Places, g.Seal))
}

// groupName names the rows of one table that one transaction wrote.
type groupName struct {
	table pg.DayTable
	xmin  uint32
}

// readRows checks the rows of the tables, but for the groups to skip. It gives
// the edited rows and their groups.
func (c *check) readRows(ctx context.Context, tables []pg.DayTable, skip map[pg.DayTable][]uint32) (edited []editedRow, faulty map[groupName]bool, err error) {
	kept := map[int64]bool{}
	for _, entry := range c.Ledger.Notable {
		if entry.Baseline != nil {
			for _, hash := range entry.Baseline.Kept {
				kept[hash] = true
			}
		}
	}
	faulty = map[groupName]bool{}
	c.suspects = map[day.ID]groupName{}
	roster := c.db.Roster(c.rules)
	var mutex sync.Mutex
	readers, ctx := errgroup.WithContext(ctx)
	// While one page is checked here, the server prints the next.
	readers.SetLimit(min(2*runtime.GOMAXPROCS(0), maxReaders))
	readPage := func(table pg.DayTable, page []pg.RowVersion) error {
		xmins := map[string]uint32{}
		for _, version := range page {
			xmins[version.ID] = version.XMin
		}
		rows, err := c.db.FetchFrom(ctx, table, slices.Collect(maps.Keys(xmins)))
		for _, row := range rows {
			intact, why := checkRow(c.rules, row)
			var (
				fault     editedRow
				forbidden bool
			)
			if why != nil {
				fault = c.describeEdit(table, row, why)
			} else if err == nil {
				forbidden, err = breaksRules(ctx, roster, intact)
			}
			mutex.Lock()
			switch c.Rows++; {
			case forbidden:
				c.suspects[row.ID] = groupName{table, xmins[row.RawID]}
			case why == nil:
			case kept[fault.hash]:
				c.KeptEdited++
			default:
				edited, faulty[groupName{table, xmins[row.RawID]}] = append(edited, fault), true
			}
			mutex.Unlock()
		}
		return err
	}
	for i := 0; err == nil && i < len(tables); i++ {
		var versions []pg.RowVersion
		versions, err = c.db.VersionsExcept(ctx, tables[i], skip[tables[i]])
		for page := range slices.Chunk(versions, pageRows) {
			readers.Go(func() error { return readPage(tables[i], page) })
		}
	}
	err = cmp.Or(readers.Wait(), err)
	return edited, faulty, err
}

func (c *check) describeEdit(table pg.DayTable, row pg.StoredRow, why error) editedRow {
	edited := editedRow{RowMeta: row.RowMeta, table: table, why: why, hash: stored.Hash(&c.rules.Key, row)}
	if restored, ok := stored.Restore(c.rules, row, c.checked.KeyChanged); ok {
		edited.restored = &restored
	}
	return edited
}

// checkRow accepts only the exact form that crumbs writes, which is narrower than the schema.
// So the slow validator runs only on a row that has failed, to name the rule that it breaks.
func checkRow(rules *retention.Rules, row pg.StoredRow) (*day.Row, error) {
	opened, err := stored.Open(&rules.Key, row)
	switch {
	case opened == nil:
		return nil, cmp.Or(Schema(row.Doc), err)
	case err != nil && row.ExpiresAt.After(rules.LatestExpiry(row.ID.Date)):
		return nil, errors.New("it was edited or added by hand: it expires later than the policy allows")
	}
	return opened, err
}
