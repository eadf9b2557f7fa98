package backfill

import (
	"fmt"
	"testing"
	"time"

	"crumbs/importers/source"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/ingest"
)

func rulesErasing(id string, at time.Time) *retention.Rules {
	rules := &retention.Rules{Now: at, Policy: retention.Default()}
	rules.Erasures = map[retention.Person]retention.Erasure{rules.Key.Person(id): {At: at}}
	return rules
}

func TestMentionsFindsAnIDWhereverItStands(t *testing.T) {
	c, err := newCodec(new(retention.Key))
	if err != nil {
		t.Fatal(err)
	}
	encrypt := func(value any) []byte {
		encrypted, err := c.encrypt(value)
		if err != nil {
			t.Fatal(err)
		}
		return encrypted
	}
	path := func(path string) pg.BackfillContent {
		return pg.BackfillContent{Inputs: encrypt(batch{Dir: "/mnt", Inputs: []source.Input{{Path: path}}})}
	}
	flags := func(s settings) pg.BackfillContent { return pg.BackfillContent{Settings: encrypt(s)} }
	problem := func(p ingest.Problem) pg.BackfillContent {
		result, err := c.encodeResult(ingest.Summary{Problems: []ingest.Problem{p}})
		if err != nil {
			t.Fatal(err)
		}
		return pg.BackfillContent{Details: result.Details}
	}
	for i, test := range []struct {
		id            string
		content       pg.BackfillContent
		found, anyone bool
	}{
		{"E-1", path("fleet/e-1/monday.gpx"), true, false},
		{"E-1", path("fleet/trip_E-1_2026-12-01.gpx"), true, false},
		{"E-1", path("fleet/E-10/THE-1.gpx"), false, false},
		{"12", path("fleet/7/2026-12-01.gpx"), false, false},
		{"12", path("fleet/12-2026-12-01.gpx"), true, false},
		{"T20190312", path("fleet/T20190312.gpx"), true, false},
		{"José M.", path("fleet/JOSE\u0301 M. (old)/a.gpx"), true, false},
		{"E-1", path("fleet/someone@example.com.jsonl"), false, true},
		{"E-1", pg.BackfillContent{Inputs: encrypt(batch{Dir: "/home/E-1"})}, true, false},
		{"E-1", pg.BackfillContent{Inputs: []byte("damaged")}, false, true},
		{"HR/7", flags(settings{Employee: "hr/7"}), true, false},
		{"HR/7", flags(settings{Roster: "id;manager\r\nE-2; HR/7\r\n"}), true, false},
		{"Lee, A", flags(settings{Roster: "id,email\n\"Lee, A\",a@example.com\n"}), true, false},
		{"E-1", flags(settings{Roster: "id,email\nE-11,a@example.com\n"}), false, false},
		{"E-1", problem(ingest.Problem{File: "all.zip/E-1/a.gpx"}), true, false},
		{"HR/7", problem(ingest.Problem{File: "all.jsonl", Document: "track:2026-12-01:HR/7"}), true, false},
	} {
		m := newMentions(rulesErasing(test.id, time.Now()))
		if m.inContent(c, test.content); len(m.found) > 0 != test.found || m.anyone != test.anyone {
			t.Errorf("case %d, %s: found %d, anyone %t", i, test.id, len(m.found), m.anyone)
		}
	}
}

func TestABackfillIsDueFromTheErasureOrItsOwnStart(t *testing.T) {
	erasedAt := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	before, after := erasedAt.Add(-time.Hour), erasedAt.Add(time.Hour)
	longBefore := erasedAt.Add(-abandonedAfter)
	rules := rulesErasing("E-1", erasedAt)
	rules.Now = after
	named := &mentions{found: map[retention.Person]bool{rules.Key.Person("E-1"): true}}
	for i, test := range []struct {
		named        *mentions
		started, due time.Time
	}{
		{named, before, erasedAt}, {named, after, after},
		{&mentions{anyone: true}, before, erasedAt}, {&mentions{anyone: true}, after, time.Time{}},
		{&mentions{}, before, time.Time{}}, {&mentions{}, longBefore, erasedAt},
	} {
		got := judge(rules, pg.StoredBackfill{StartedAt: test.started, ActiveAt: test.started}, test.named)
		if !got.state.Due.Equal(test.due) {
			t.Errorf("case %d: due %v, want %v", i, got.state.Due, test.due)
		}
	}
}

func BenchmarkMentionsInPaths(b *testing.B) {
	m := newMentions(rulesErasing("E-1", time.Now()))
	for i := 0; b.Loop(); i++ {
		day := time.Date(2025, 1, 1+i/5000%730, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		m.inFields(fmt.Sprintf("tracks/TECH-%d/TECH-%[1]d_%s.gpx", i%5000, day), "/")
	}
}
