package jsondoc_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"crumbs/importers"
	"crumbs/importers/jsondoc"
	"crumbs/model/day"
	"crumbs/model/outcome"
)

// members takes a valid object apart with encoding/json.
func members(object []byte) (fields []day.Field) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	_, _ = decoder.Token()
	for decoder.More() {
		name, _ := decoder.Token()
		var value json.RawMessage
		_ = decoder.Decode(&value)
		fields = append(fields, day.Field{Name: name.(string), Value: value})
	}
	return fields
}

// reference is Parse on encoding/json.
func reference(document []byte) *day.Export {
	if !json.Valid(document) || bytes.TrimSpace(document)[0] != '{' {
		return nil
	}
	export := new(day.Export)
	for _, field := range members(document) {
		if field.Name != "tracking" || field.Value[0] != '{' {
			export.Fields = append(export.Fields, field)
			continue
		}
		export.HasTracking = true
		for _, entry := range members(field.Value) {
			var pair []*float64
			second, timed := day.ParseSecond([]byte(entry.Name))
			if json.Unmarshal(entry.Value, &pair) == nil && timed && len(pair) == 2 && !slices.Contains(pair, nil) {
				export.Points = append(export.Points, day.Point{Time: second, Lat: *pair[0], Lon: *pair[1]})
			} else {
				export.Malformed++
			}
		}
	}
	return export
}

func disagreement(document []byte) string {
	got, err := jsondoc.Parse(document)
	if fault, ok := err.(*outcome.Fault); ok && fault.Reason == outcome.OverLimit { //nolint:errorlint // Parse wraps nothing
		return ""
	}
	for i := 0; got != nil && i < len(got.Fields); i++ {
		got.Fields[i].Name = string([]rune(got.Fields[i].Name)) // as encoding/json mends invalid UTF-8
	}
	if want := reference(document); !reflect.DeepEqual(got, want) {
		return fmt.Sprintf("%q\n got %+v, %v\nwant %+v", document, got, err, want)
	}
	return ""
}

func TestParseAgreesWithEncodingJSON(t *testing.T) {
	number := rapid.OneOf(
		rapid.StringMatching(`-?(0|[1-9][0-9]{0,2})(\.[0-9]{1,22})?`),
		rapid.StringMatching(`-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,3})?([eE][+-]?[0-9]{1,3})?`))
	text := rapid.SampledFrom([]string{`"tracking"`, `"tr\u0061cking"`, `"doc"`, `"rows"`, `"17"`, `"\u0031"`, `"\ud800"`, "\"\xff\"", `"\u0000\"}"`, `""`})
	value := rapid.OneOf(number, text, rapid.SampledFrom([]string{"null", "true", "[]", "[1]", "[1,2,3]", `[1,"2"]`, "[1,null]", `{"a":[{}],"a":1}`}))
	rapid.Check(t, func(t *rapid.T) {
		space := func() string { return rapid.SampledFrom([]string{"", "", " ", "\r\n\t"}).Draw(t, "space") }
		object := func(member func() string) string {
			list := make([]string, rapid.IntRange(0, 8).Draw(t, "members"))
			for i := range list {
				list[i] = space() + member() + space()
			}
			return "{" + strings.Join(list, ",") + "}"
		}
		other := func() string { return text.Draw(t, "name") + space() + ":" + space() + value.Draw(t, "value") }
		point := func() string {
			if rapid.IntRange(0, 4).Draw(t, "kind") == 4 {
				return other()
			}
			return fmt.Sprintf(`"%d":[%s,%s]`, rapid.Uint32().Draw(t, "second"), space()+number.Draw(t, "lat"), number.Draw(t, "lon")+space())
		}
		document := []byte(object(func() string {
			if rapid.Bool().Draw(t, "tracking") {
				return `"tracking":` + object(point)
			}
			return other()
		}))
		changed := slices.Clone(document)
		changed[rapid.IntRange(0, len(changed)-1).Draw(t, "at")] = rapid.SampledFrom([]byte("{}[],:\"0.e-\n\x00")).Draw(t, "byte")
		if problem := cmp.Or(disagreement(document), disagreement(changed)); problem != "" {
			t.Fatal(problem)
		}
	})
}

func TestCoordinatesKeepEveryBit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	document := []byte(`{"tracking":{"0":[1e999,0]`)
	for i := range 20_000 {
		n := (random.Float64() - 0.5) * 360
		document = fmt.Appendf(document, `,"%d":[%s,%.*f]`, i, strconv.FormatFloat(n, 'f', -1, 64), i%20, n)
	}
	if problem := disagreement(append(document, "}}"...)); problem != "" {
		t.Errorf("%.300s", problem)
	}
}

func FuzzRead(f *testing.F) {
	for _, l := range layouts {
		f.Add([]byte(l.join(l.items()[:2]...)))
	}
	f.Add([]byte(pretty(document("a"))))
	f.Fuzz(func(t *testing.T, text []byte) {
		if problem := disagreement(text); problem != "" {
			t.Fatal(problem)
		}
		jsondoc.Sniff(text)
		expect(t, "read a byte at a time", readFrom(iotest.OneByteReader(bytes.NewReader(text)), ""), read(string(text))...)
		// Whatever one line holds, the lines around it are read.
		line := strings.ReplaceAll(string(text), "\n", " ")
		got := read(document("first") + "\n" + line + "\n" + document("next") + "\n" + document("last") + "\n")
		for _, note := range []string{"first/2", "next/2", "last/2"} {
			if !slices.Contains(got, note) {
				t.Fatalf("%s is not among %q", note, got)
			}
		}
	})
}

type counter struct {
	record
	points int
}

func (c *counter) Document(_ importers.Place, doc *day.Export) error {
	c.points += len(doc.Points)
	return nil
}

func BenchmarkRead(b *testing.B) {
	const documents, points = 2700, 850
	random := rand.New(rand.NewPCG(5, 6))
	var export []byte
	for range documents {
		doc := day.Document{ID: day.ID{Date: 20_000, Employee: "E-1"}, ThresholdM: 100}
		for i := range int64(points) {
			lat, lon := math.Round(41e4+random.Float64()*1e4), math.Round(-72e4-random.Float64()*1e4)
			doc.Points = append(doc.Points, day.Point{Time: 1_728_000_000 + 30*i, Lat: lat / 1e4, Lon: lon / 1e4})
		}
		export = append(doc.AppendExport(export), '\n')
	}
	b.SetBytes(int64(len(export)))
	b.ReportAllocs()
	for b.Loop() {
		var sink counter
		if err := jsondoc.Read(bytes.NewReader(export), "", &sink); err != nil || sink.points != documents*points {
			b.Fatal(sink.points, err)
		}
	}
}
