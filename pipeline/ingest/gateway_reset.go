package ingest

import (
	"context"
	"slices"
	"strconv"

	"crumbs/importers/gateway"
	"crumbs/pg"
)

// A gateway that was reset or restored gives out its sequences a second time, so
// an import that goes on from its position would pass over those changes. Otherwise
// rows only ever leave the part of a feed that was read. A new row there shows a reset.

const (
	// recentRows are remembered. They must reach back to days that no longer change,
	// since a row that changes moves to the end of the feed.
	recentRows = 20_000
	markBytes  = 4
)

func (p *pull) markOf(row gateway.Row) [markBytes]byte {
	token := p.tokenOf(row)
	return [markBytes]byte(token[:])
}

// remember notes a page that starts at the position, and forgets the oldest ones.
func (p *pull) remember(rows []gateway.Row) {
	if len(rows) == 0 {
		return
	}
	page := pg.RecentRows{Since: p.position.Since}
	for _, row := range rows {
		mark := p.markOf(row)
		page.Marks = append(page.Marks, mark[:]...)
	}
	p.position.Recent = append(p.position.Recent, page)
	first := len(p.position.Recent)
	for count := 0; first > 0 && count < recentRows; first-- {
		count += len(p.position.Recent[first-1].Marks) / markBytes
	}
	p.position.Recent = p.position.Recent[first:]
}

// wasReset lists the recent part of the feed again, without its documents. Sequences
// that are no plain numbers cannot be compared, so they leave that to a later import.
func (p *pull) wasReset(ctx context.Context, saved pg.Position) (bool, error) {
	reached, err := strconv.ParseUint(saved.Since, 10, 64)
	if err != nil || len(saved.Recent) == 0 {
		return false, nil
	}
	if p.gateway.IsBehind(ctx, reached) {
		return true, nil
	}
	known := map[[markBytes]byte]bool{}
	for _, page := range saved.Recent {
		for mark := range slices.Chunk(page.Marks, markBytes) {
			known[[markBytes]byte(mark)] = true
		}
	}
	for since := saved.Recent[0].Since; since != saved.Since; {
		page, err := p.gateway.Changes(ctx, gateway.Query{Since: since, Limit: rowsPerPage})
		if err != nil || len(page.Rows) == 0 {
			return false, err
		}
		for _, row := range page.Rows {
			if sequence, err := strconv.ParseUint(row.Sequence, 10, 64); err != nil || sequence > reached {
				return false, nil
			}
			if !known[p.markOf(row)] {
				return true, nil
			}
		}
		since = page.Next
	}
	return false, nil
}
