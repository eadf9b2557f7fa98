package day_test

import (
	"strings"
	"testing"
	"time"

	"crumbs/importers/jsondoc"
	"crumbs/model/day"
	"crumbs/model/outcome"
)

const canonical = `{"_id":"track:2026-12-14:E-1","type":"tracking","employeeId":"E-1","email":"e-123@local","day":"2026-12-14",` +
	`"thresholdM":152,"expiresAt":1799816400,` +
	`"audit":{"cr":{"dt":1797249600,"ver":"1.0","by":"tech"},"up":{"dt":1797249700,"ver":"1.0","by":"tech"}},` +
	`"pointCount":2,"capped":false,"last":[41.5,-72.25,1797249700],"tracking":{"1797249600":[41,-72],"1797249700":[41.5,-72.25]}}`

func edited(t *testing.T, old, replacement string) []byte {
	t.Helper()
	if !strings.Contains(canonical, old) {
		t.Fatalf("no %s to replace", old)
	}
	return []byte(strings.ReplaceAll(canonical, old, replacement))
}

func TestRepairsGiveTheCanonicalDocument(t *testing.T) {
	for _, c := range []struct {
		old, replacement string
		repair           outcome.Reason
	}{
		{`"_id":"track:2026-12-14:E-1",`, `"_rev":"3-ab",`, outcome.None},
		{`"_id":`, `"scope":"field","collection":"tracking","key":`, outcome.None},
		{`"pointCount":2,"capped":false,"last":[41.5,-72.25,1797249700]`, `"pointCount":"many","capped":true`, outcome.None},
		{`1799816400`, `1.7998164e9`, outcome.None},
		{`"expiresAt":1799816400,`, ``, outcome.MissingExpiry},
		{`1799816400`, `1799816400000`, outcome.LateExpiry},
		{`"capped"`, `"battery":7,"capped"`, outcome.UnknownField},
		{`"audit":{`, `"audit":{"history":[],`, outcome.UnknownField},
		{`"tracking":{`, `"tracking":{"noon":[1,2],"1797249601":[91,0],"1797249602":[1],`, outcome.MalformedPoint},
		{`"tracking":{`, `"tracking":{"01797249600":[42,-72],`, outcome.DoubledPoint},
		{`"tracking":{`, `"tracking":{"1797155999":[1,2],"1797336000":[1,2],`, outcome.OffDay},
	} {
		input := edited(t, c.old, c.replacement)
		reading := readJSON(t, settingsIn("America/New_York"), input)
		if reading.Part == nil {
			t.Errorf("%s: rejected: %v", c.replacement, reading.Fault)
			continue
		}
		row := reading.Part.Row()
		if got := string(row.AppendExport(nil)); got != canonical {
			t.Errorf("%s: got %s", c.replacement, got)
		}
		var want outcome.Counts
		if c.repair != outcome.None {
			want[c.repair] = 1
		}
		if reading.Tally.Repairs != want {
			t.Errorf("%s: repairs %v", c.replacement, reading.Tally.Repairs)
		}
		export := must(jsondoc.Parse(input))
		if counted := reading.Tally.Points.Total() + 2; counted != int64(len(export.Points)+export.Malformed) {
			t.Errorf("%s: %d points accounted for", c.replacement, counted)
		}
	}
}

func TestAMalformedEmailIsRemoved(t *testing.T) {
	for _, email := range []string{`"nobody"`, `"a b@example.com"`, `"a@"`, `"a..b@example.com"`, `"a@-x.com"`, `null`, `7`, `"a\u0000@x"`} {
		reading := readJSON(t, settingsIn("UTC"), edited(t, `"e-123@local"`, email))
		if reading.Part.Row().Email != "" || reading.Tally.Repairs[outcome.MalformedEmail] != 1 {
			t.Errorf("%s was kept", email)
		}
	}
}

func TestRejectionsNameTheReasonAndQuoteNothing(t *testing.T) {
	for _, c := range []struct {
		old, replacement string
		want             outcome.Reason
	}{
		{`14:E-1"`, `14:E-2"`, outcome.IDMismatch},
		{`"track:2026-12-14:E-1"`, `"user:E-1"`, outcome.IDMismatch},
		{`E-1`, `SECRET@example.com`, outcome.BadEmployee},
		{`2026-12-14`, `2026-02-30`, outcome.BadDay},
		{`"by":"tech"`, `"by":"SECRET\u0000"`, outcome.BadText},
		{`"ver":"1.0"`, `"ver":"SECRET\ud800"`, outcome.BadText},
		{`"type":"tracking"`, `"type":"SECRET"`, outcome.SchemaViolation},
		{canonical, `{"id":"track:2026-12-14:E-1","tracking":` + canonical + `}`, outcome.SchemaViolation},
		{`152`, `0`, outcome.SchemaViolation},
		{`152`, `"152"`, outcome.SchemaViolation},
		{`152`, `152,"thresholdM":100`, outcome.SchemaViolation},
		{`1799816400`, `-1`, outcome.SchemaViolation},
		{`"dt":1797249600`, `"dt":1.5`, outcome.SchemaViolation},
		{`"tracking":{`, `"tracking":[],"other":{`, outcome.SchemaViolation},
		{`2026-12-14`, `2026-12-10`, outcome.NoUsableFix},
	} {
		reading := readJSON(t, settingsIn("UTC"), edited(t, c.old, c.replacement))
		if reading.Fault == nil || reading.Fault.Reason != c.want || strings.Contains(reading.Fault.Error(), "SECRET") {
			t.Errorf("%s: got %+v, want %s", c.replacement, reading.Fault, c.want)
		}
	}
}

func TestADayOverTwoDaysAheadIsRejected(t *testing.T) {
	settings := settingsIn("UTC")
	for daysAhead, rejected := range map[int64]bool{2: false, 3: true} {
		settings.Now = noon - daysAhead*86400
		if fault := readJSON(t, settings, []byte(canonical)).Fault; (fault != nil) != rejected {
			t.Errorf("%d days ahead: %v", daysAhead, fault)
		}
	}
}

func TestOtherDocumentsArePassedOver(t *testing.T) {
	for document, want := range map[string]outcome.Reason{
		`{"_id":"user:1","type":"user"}`:                              outcome.NotTracking,
		`{"_id":"job:1","type":"job","trail":"track:2026-12-14:E-1"}`: outcome.NotTracking,
		`{}`: outcome.NotTracking,
		`{"_id":"track:2026-12-14:E-1","_deleted":true}`: outcome.Deleted,
	} {
		if got := readJSON(t, settingsIn("UTC"), []byte(document)).PassedOver; got != want {
			t.Errorf("%s: got %s", document, got)
		}
	}
}

func TestAnEarlyExpiryIsHonouredAndAMissingOneWithoutPointsIsInUTC(t *testing.T) {
	settings := settingsIn("UTC")
	settings.Zones.Of = func(string) *time.Location { return nil }
	if got := readJSON(t, settings, edited(t, "1799816400", "1797300000")).Part.ExpiresAt; got != 1797300000 {
		t.Errorf("an early expiry became %d", got)
	}
	empty := deviceDay()
	text := strings.Replace(string(empty.AppendJSON(nil)), `"expiresAt"`, `"_gone"`, 1)
	if got := readJSON(t, settings, []byte(text)).Part.ExpiresAt; got != instant("2027-01-13T00:00:00Z") {
		t.Errorf("a missing expiry became %d", got)
	}
}

func TestTheEarliest4000DevicePointsAreKept(t *testing.T) {
	doc := deviceDay()
	for i := int64(4009); i >= 0; i-- {
		doc.Points = append(doc.Points, north(noon+i, 0))
	}
	reading := readJSON(t, settingsIn("UTC"), doc.AppendJSON(nil))
	points := reading.Part.Row().Points
	if len(points) != day.MaxPoints || points[0].Time != noon || reading.Tally.Points[outcome.OverCap] != 10 || reading.Tally.Repairs[outcome.OverCap] != 1 {
		t.Errorf("kept %d points; tally %v", len(points), reading.Tally)
	}
}

func TestAStoredDocumentAllowsNoRepair(t *testing.T) {
	if _, err := day.FromStored(must(jsondoc.Parse([]byte(canonical)))); err != nil {
		t.Fatal(err)
	}
	for old, replacement := range map[string]string{
		`"pointCount":2`: `"pointCount":3`, `false`: `true`, `[41.5,-72.25,1797249700]`: `null`, `[41,-72]`: `[99,-72]`,
	} {
		if _, err := day.FromStored(must(jsondoc.Parse(edited(t, old, replacement)))); err == nil {
			t.Errorf("%s passed", replacement)
		}
	}
}
