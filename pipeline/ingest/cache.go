package ingest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"crumbs/importers"
	"crumbs/importers/source"
	"crumbs/model/outcome"
	"crumbs/model/retention"
	"crumbs/pg"
)

// readerVersion must rise whenever the same input would be read differently,
// so that an upgrade reads again what an earlier release remembered.
const readerVersion = 3

// importCache lets an import skip files and documents that an earlier one stored. A
// token covers everything that decides the result, so a change to any of it
// just means that the token is not found.
type importCache struct {
	run        *run
	settings   []byte
	workingDir string

	mutex   sync.Mutex
	unsaved []pg.Known
}

func (c *importCache) init(r *run) {
	zone := "by position"
	if r.Zone != nil {
		zone = r.Zone.String()
	}
	c.run = r
	c.workingDir, _ = os.Getwd() // without it, a file named in two ways is just read twice
	c.settings = fmt.Appendf(nil, "%d %d %q %q %x", readerVersion, r.rules.Generation, zone, r.Employee, r.Roster.Digest())
}

func (c *importCache) inputToken(input source.Input) (retention.Token, bool) {
	version, ok := input.Version()
	path := input.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.workingDir, path)
	}
	owner := fmt.Appendf(nil, "%t %t %q %q %q %t", c.run.FromFolder, c.run.Unattended, input.Folder, input.Inside.Subfolder, path, input.Below)
	if c.run.Watched { // only such a run remembers whose days an input holds
		owner = append(owner, " watched"...)
	}
	return c.run.rules.Key.Token(c.settings, owner, version), ok
}

func (c *importCache) documentToken(body importers.Fingerprint) retention.Token {
	return c.run.rules.Key.Token(c.settings, body[:])
}

// skipKnownInputs counts the jobs that need no reading, and gives the others.
func (c *importCache) skipKnownInputs(ctx context.Context, jobs []*job) (unknown []*job, err error) {
	var tokens []retention.Token
	for _, j := range jobs {
		if j.cacheable {
			tokens = append(tokens, j.token)
		}
	}
	if len(tokens) == 0 {
		return jobs, nil
	}
	known, err := c.run.store.Recall(ctx, tokens)
	if err != nil {
		return nil, err
	}
	for _, j := range jobs {
		summary := cachedSummary(known, j.token)
		if summary == nil || !j.cacheable {
			unknown = append(unknown, j)
			continue
		}
		c.run.Progress(j.result.Input.Bytes())
		if err := c.run.report(&Result{Input: j.result.Input, Summary: *summary}); err != nil {
			return nil, err
		}
	}
	return unknown, nil
}

// cachedSummary is nil for a token that is not known.
func cachedSummary(known map[retention.Token]pg.Known, token retention.Token) *Summary {
	entry, ok := known[token]
	if !ok {
		return nil
	}
	var summary Summary
	if json.Unmarshal(entry.Result, &summary) != nil {
		return nil
	}
	return &summary
}

// entryFor gives what to remember of an input. One with a problem is not remembered, so that
// each import reports it. Nor is one with a fix dated in the future, which a later import may take.
func (c *importCache) entryFor(token retention.Token, summary Summary, validUntil time.Time) (pg.Known, bool) {
	if summary.NeedsAttention() || summary.Points[outcome.ImplausibleTime] > 0 || !validUntil.After(c.run.rules.Now) {
		return pg.Known{}, false
	}
	summary.Files.Move(outcome.Unchanged, outcome.Imported)
	summary.Documents.Move(outcome.Unchanged, outcome.Stored, outcome.Merged)
	summary.Points.Move(outcome.Unchanged, outcome.Stored)
	result, err := json.Marshal(&summary)
	return pg.Known{Token: token, ValidUntil: validUntil, Result: result}, err == nil
}

func (c *importCache) rememberInput(ctx context.Context, j *job) error {
	const atOnce = 2000
	if !j.cacheable || j.result.FoundNothing() {
		return nil
	}
	known, ok := c.entryFor(j.token, j.result.Summary, j.validUntil)
	if !ok {
		return nil
	}
	c.mutex.Lock()
	c.unsaved = append(c.unsaved, known)
	full := len(c.unsaved) >= atOnce
	c.mutex.Unlock()
	if full {
		return c.flush(ctx)
	}
	return nil
}

func (c *importCache) flush(ctx context.Context) error {
	c.mutex.Lock()
	unsaved := c.unsaved
	c.unsaved = nil
	c.mutex.Unlock()
	if err := c.run.savePhones(ctx); err != nil || len(unsaved) == 0 {
		return err
	}
	return c.run.store.Remember(ctx, unsaved)
}
