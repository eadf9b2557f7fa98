package day_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"crumbs/importers/jsondoc"
	"crumbs/model/day"
	"crumbs/model/outcome"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "20261214"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// fatal is what the helpers need of a *testing.T or a *rapid.T.
type fatal interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func date(text string) day.Date {
	d, ok := day.ParseDate(text)
	if !ok {
		panic(text)
	}
	return d
}

func instant(text string) int64 { return must(time.Parse(time.RFC3339, text)).Unix() }

var (
	monday = date("2026-12-14")
	noon   = instant("2026-12-14T12:00:00Z")
)

// settingsIn dates every point in one zone, on the day after monday.
func settingsIn(zone string) *day.Settings {
	location := must(time.LoadLocation(zone))
	return &day.Settings{
		Now: noon + 86400, RetentionDays: 30, ThresholdM: 100,
		Zones: day.Zones{Of: func(string) *time.Location { return location }},
	}
}

// north is a point so many metres up the meridian from 40 N, 10 E.
func north(second int64, metres float64) day.Point {
	return day.Point{Time: second, Lat: 40 + metres/111_194.9266, Lon: 10}
}

func replay(t fatal, settings *day.Settings, points ...day.Point) (parts []*day.Part, dropped outcome.Counts) {
	t.Helper()
	var trail day.Trail
	for _, p := range points {
		trail.Add(&day.Fix{Point: p, HasTime: true})
	}
	err := settings.Replay(&trail, []string{"E-1"}, func(part *day.Part, leftOut *outcome.Counts) error {
		parts = append(parts, part)
		dropped.Add(leftOut)
		return nil
	})
	if err != nil {
		t.Fatalf("replay: %v", err)
	}
	return parts, dropped
}

func readJSON(t fatal, settings *day.Settings, document []byte) day.DeviceResult {
	t.Helper()
	export, err := jsondoc.Parse(document)
	if err != nil {
		t.Fatalf("parse: %v", err)
	}
	return must(settings.FromDevice(export))
}

func devicePart(t fatal, doc day.Document) *day.Part {
	t.Helper()
	result := readJSON(t, settingsIn("UTC"), doc.AppendExport(nil))
	if result.Part == nil {
		t.Fatalf("rejected: %v", result.Fault)
	}
	return result.Part
}

func deviceDay(points ...day.Point) day.Document {
	stamp := day.Stamp{DT: noon, Ver: "1.0", By: "tech"}
	return day.Document{
		ID: day.ID{Date: monday, Employee: "E-1"}, Created: stamp, Updated: stamp,
		ThresholdM: 100, ExpiresAt: monday.Expiry(30, time.UTC), Points: points,
	}
}

var schema = sync.OnceValue(func() *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("urn:schema", must(jsonschema.UnmarshalJSON(bytes.NewReader(day.Schema)))); err != nil {
		panic(err)
	}
	return compiler.MustCompile("urn:schema")
})

func checkSchema(t fatal, doc day.Document) {
	t.Helper()
	text := doc.AppendJSON(nil)
	if !json.Valid(text) {
		t.Fatalf("not JSON: %s", text)
	}
	if err := schema().Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(text)))); err != nil {
		t.Fatalf("%v", err)
	}
}
