package ingest

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"crumbs/importers/gateway"
	"crumbs/importers/source"
	"crumbs/model/outcome"
	"crumbs/model/redact"
	"crumbs/model/retention"
	"crumbs/pg"
)

// rowsPerPage is also what an import that is stopped has to fetch again.
const rowsPerPage = 1000

// pull is one import from a gateway.
type pull struct {
	db      *pg.DB
	gateway *gateway.Gateway
	options Options
	key     *retention.Key
	feed    retention.Token

	position pg.Position
	summary  Summary
}

// Pull imports what has changed in a keyspace since the last page that was
// committed, or all of it if the rules or options have changed. Documents that
// were rejected are fetched again each time, so that none is forgotten. The
// gateway counts as one file.
func Pull(ctx context.Context, db *pg.DB, from *gateway.Gateway, options Options) (Summary, error) {
	p := &pull{db: db, gateway: from, options: options}
	err := p.resume(ctx)
	if err == nil {
		err = p.retryRejected(ctx)
	}
	if err == nil {
		err = p.readNewPages(ctx)
	}
	if err == nil {
		p.summary.Files[outcome.Imported]++
	}
	p.summary.Sort()
	return p.summary, err
}

func (p *pull) resume(ctx context.Context) error {
	p.position, p.key = pg.Position{Since: gateway.Start}, new(retention.Key)
	if p.db == nil {
		return nil
	}
	rules, err := p.db.Rules(ctx)
	if err != nil {
		return err
	}
	r := &run{Options: p.options, rules: rules}
	r.cache.init(r)
	p.key, p.position.Settings = &rules.Key, rules.Key.Token(r.cache.settings)
	// An unattended run leaves out what was retracted, so it has a position of its own.
	p.feed = p.key.Token(fmt.Appendf(nil, "%q %q %t", p.gateway, p.gateway.User(), p.options.Unattended))
	saved, err := p.db.Position(ctx, p.feed)
	if err != nil || saved.Settings != p.position.Settings {
		return err
	}
	reset, err := p.wasReset(ctx, saved)
	if err == nil && !reset {
		p.position = saved
	}
	return err
}

// retryRejected finds a row where it was before. One that has changed since has
// moved to the end of the feed.
func (p *pull) retryRejected(ctx context.Context) error {
	earlier := p.position.Rejected
	p.position.Rejected = nil
	for _, rejected := range earlier {
		page, err := p.gateway.Changes(ctx, gateway.Query{Since: rejected.Since, Limit: rejected.Limit, Documents: true})
		if err != nil {
			return err
		}
		rows := slices.DeleteFunc(page.Rows, func(row gateway.Row) bool { return !slices.Contains(rejected.Rows, p.tokenOf(row)) })
		if err := p.read(ctx, rows, rejected); err != nil {
			return err
		}
	}
	return nil
}

func (p *pull) readNewPages(ctx context.Context) error {
	for {
		page, err := p.gateway.Changes(ctx, gateway.Query{Since: p.position.Since, Limit: rowsPerPage, Documents: true})
		if err != nil {
			return err
		}
		if err := p.read(ctx, page.Rows, pg.RejectedRows{Since: p.position.Since, Limit: len(page.Rows)}); err != nil {
			return err
		}
		p.remember(page.Rows)
		p.position.Since = page.Next
		if !p.options.DryRun {
			err = p.db.SavePosition(ctx, p.feed, p.position)
		}
		if err != nil || len(page.Rows) == 0 {
			return err
		}
	}
}

func (p *pull) tokenOf(row gateway.Row) retention.Token {
	return p.key.Token([]byte(row.ID), []byte(row.Revision))
}

// read imports rows, and notes under page those that were rejected.
func (p *pull) read(ctx context.Context, rows []gateway.Row, page pg.RejectedRows) error {
	if len(rows) == 0 {
		return nil
	}
	const firstLine = 2
	lines := make([][]byte, len(rows))
	for i, row := range rows {
		lines[i] = row.JSON
	}
	text := slices.Concat([]byte("{\"results\":[\n"), bytes.Join(lines, []byte(",\n")), []byte("\n]}"))
	summary, err := Run(ctx, p.db, slices.Values([]source.Input{source.JSON(p.gateway.String(), text)}), p.options)
	page.Rows = nil
	for i, row := range rows {
		concerns := func(problem Problem) bool {
			wholePage := problem.Line == 0 && problem.Document == ""
			return wholePage || problem.Line == firstLine+i || problem.Document == redact.Printable(row.ID)
		}
		if slices.ContainsFunc(summary.Problems, concerns) {
			page.Rows = append(page.Rows, p.tokenOf(row))
		}
	}
	if len(page.Rows) > 0 {
		p.position.Rejected = append(p.position.Rejected, page)
	}
	for i := range summary.Problems {
		summary.Problems[i].Line = 0 // nobody else sees this page
	}
	summary.Files[outcome.Imported], summary.Files[outcome.NotOurs] = 0, 0
	p.summary.Add(&summary)
	return err
}
