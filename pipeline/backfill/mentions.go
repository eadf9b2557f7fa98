package backfill

import (
	"strings"
	"unicode"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/ingest"
)

// maxRemembered bounds the memory that mentions uses to skip repeated names.
const maxRemembered = 200_000

// mentions finds erased people in a backfill's content. An erasure keeps only a
// keyed hash of the id, so every run of words that could be an id is hashed.
type mentions struct {
	rules *retention.Rules
	found map[retention.Person]bool
	// anyone is set by content that cannot be decrypted, and by a file that is
	// named after an email address, since an erasure does not know the person's.
	anyone bool
	seen   map[string]bool
}

func newMentions(rules *retention.Rules) *mentions {
	return &mentions{rules: rules, found: map[retention.Person]bool{}, seen: map[string]bool{}}
}

func (m *mentions) inContent(c *codec, content pg.BackfillContent) {
	var (
		s       settings
		b       batch
		summary ingest.Summary
		err     error
	)
	switch {
	case content.Settings != nil:
		err = c.decrypt(content.Settings, &s)
	case content.Inputs != nil:
		err = c.decrypt(content.Inputs, &b)
	default:
		summary, err = c.decodeResult(pg.BatchResult{Details: content.Details})
	}
	m.anyone = m.anyone || err != nil
	m.check(s.Employee)
	m.inRoster(s.Roster)
	m.inFields(b.Dir, "/")
	for _, input := range b.Inputs {
		for _, path := range input.Names() {
			m.anyone = m.anyone || strings.Contains(path, "@") || strings.Contains(path, "%40")
			m.inFields(path, "/")
		}
	}
	for _, problem := range summary.Problems {
		m.inFields(problem.File, "/")
		m.inName(problem.Document[strings.LastIndex(problem.Document, ":")+1:])
	}
}

// inRoster looks at every cell, because the whole file is stored, and any column may hold an id.
func (m *mentions) inRoster(text string) {
	m.inFields(text, ",;|\t\r\n")
	for quoted := range strings.SplitSeq(strings.ReplaceAll(text, `""`, "\x00"), `"`) {
		m.check(strings.ReplaceAll(quoted, "\x00", `"`)) // it may hold a separator
	}
}

func (m *mentions) inFields(text, separators string) {
	for field := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(separators, c) }) {
		m.inName(field)
	}
}

// inName finds E-1 in "E-1" and "trip_e-1.gpx", but not in "E-10". It does not
// find 12 in "2026-12-01.gpx".
func (m *mentions) inName(name string) {
	if len(m.seen) >= maxRemembered {
		clear(m.seen)
	}
	if m.seen[name] {
		return
	}
	m.seen[name] = true
	if dates := dateInPath.FindAllString(name, -1); dates != nil {
		for _, rest := range dateInPath.Split(name, -1) {
			m.inName(rest)
		}
		if !strings.ContainsAny(strings.Join(dates, ""), "-_.") {
			m.inWords(name) // eight digits may as well be part of an id
		}
		m.check(name)
		return
	}
	m.inWords(name)
}

// inWords checks each piece of the name that begins and ends outside a word.
func (m *mentions) inWords(name string) {
	var bounds []int
	inWord := false
	for i, c := range name + " " {
		letter := unicode.In(c, unicode.Letter, unicode.Digit, unicode.Mark)
		if !letter || !inWord {
			bounds = append(bounds, i)
		}
		inWord = letter
	}
	for i, from := range bounds {
		for _, to := range bounds[i+1:] {
			if to-from > day.MaxEmployeeBytes {
				break
			}
			m.check(name[from:to])
		}
	}
}

func (m *mentions) check(id string) {
	if id == "" || len(id) > day.MaxEmployeeBytes {
		return
	}
	person := m.rules.Key.Person(id)
	if _, erased := m.rules.Erasures[person]; erased {
		m.found[person] = true
	}
}
