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

// readingVersion must rise whenever the same input would be read differently,
// so that an upgrade reads again what an earlier release remembered.
const readingVersion = 1

// memory lets an import skip files and documents that an earlier one stored. A
// token covers everything that decides the result, so a change to any of it
// just means that the token is not found.
type memory struct {
	run        *run
	context    []byte
	workingDir string

	mutex   sync.Mutex
	unsaved []pg.Known
}

func (m *memory) init(r *run) {
	zone := "by position"
	if r.Zone != nil {
		zone = r.Zone.String()
	}
	m.run = r
	m.workingDir, _ = os.Getwd() // without it, a file named in two ways is just read twice
	m.context = fmt.Appendf(nil, "%d %d %q %x", readingVersion, r.rules.Generation, zone, r.Roster.Digest())
}

func (m *memory) inputToken(input source.Input) (retention.Token, bool) {
	stamp, ok := input.Stamp()
	path := input.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(m.workingDir, path)
	}
	owner := fmt.Appendf(nil, "%q %t %t %q %q %q %t", m.run.Employee, m.run.FromFolder, m.run.FolderOptional, input.Folder, input.Inside.Subfolder, path, input.Below)
	return m.run.rules.Key.Token(m.context, owner, stamp), ok
}

func (m *memory) documentToken(body importers.Fingerprint) retention.Token {
	return m.run.rules.Key.Token(m.context, body[:])
}

// skipKnownInputs counts the jobs that need no reading, and gives the others.
func (m *memory) skipKnownInputs(ctx context.Context, jobs []*job) (unknown []*job, err error) {
	var tokens []retention.Token
	for _, j := range jobs {
		if j.memorable {
			tokens = append(tokens, j.token)
		}
	}
	if len(tokens) == 0 {
		return jobs, nil
	}
	known, err := m.run.store.Recall(ctx, tokens)
	for i := 0; err == nil && i < len(jobs); i++ {
		j := jobs[i]
		if summary, ok := recalled(known, j.token); ok && j.memorable {
			m.run.Progress(j.result.Input.Size)
			err = m.run.report(Result{Input: j.result.Input, Summary: summary})
		} else {
			unknown = append(unknown, j)
		}
	}
	return unknown, err
}

func recalled(known map[retention.Token]pg.Known, token retention.Token) (summary Summary, ok bool) {
	entry, ok := known[token]
	return summary, ok && json.Unmarshal(entry.Result, &summary) == nil
}

// knownAs gives what to remember, if anything. Problems must be reported each
// time, and a fix that is dated in the future will be valid one day.
func (m *memory) knownAs(token retention.Token, summary Summary, validUntil time.Time) (pg.Known, bool) {
	if summary.NeedsAttention() || summary.Points[outcome.ImplausibleTime] > 0 || !validUntil.After(m.run.rules.Now) {
		return pg.Known{}, false
	}
	summary.Files.Move(outcome.Unchanged, outcome.Imported)
	summary.Documents.Move(outcome.Unchanged, outcome.Stored, outcome.Merged)
	summary.Points.Move(outcome.Unchanged, outcome.Stored)
	result, err := json.Marshal(summary)
	return pg.Known{Token: token, ValidUntil: validUntil, Result: result}, err == nil
}

func (m *memory) rememberInput(ctx context.Context, j *job) error {
	const atOnce = 2000
	if !j.memorable || j.result.FoundNothing() {
		return nil
	}
	known, ok := m.knownAs(j.token, j.result.Summary, j.validUntil)
	if !ok {
		return nil
	}
	m.mutex.Lock()
	m.unsaved = append(m.unsaved, known)
	full := len(m.unsaved) >= atOnce
	m.mutex.Unlock()
	if full {
		return m.flush(ctx)
	}
	return nil
}

func (m *memory) flush(ctx context.Context) error {
	m.mutex.Lock()
	unsaved := m.unsaved
	m.unsaved = nil
	m.mutex.Unlock()
	if len(unsaved) == 0 {
		return nil
	}
	return m.run.store.Remember(ctx, unsaved)
}
