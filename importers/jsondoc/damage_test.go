package jsondoc_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"crumbs/importers"
	"crumbs/importers/jsondoc"
	"crumbs/model/day"
	"crumbs/model/outcome"
)

const firstSecond = 1_797_249_600 // 2026-12-14T12:00:00Z

type ownedPoint struct {
	employee string
	day.Point
}

// importer is a sink that keeps the points that an import would store.
type importer struct {
	points map[ownedPoint]bool
	named  bool
}

func (i *importer) Document(_ importers.Place, doc *day.Export) error {
	settings := day.Settings{Now: firstSecond, RetentionDays: 30, Zones: day.Zones{Of: func(string) *time.Location { return time.UTC }}}
	result, err := settings.FromDevice(doc)
	if i.named = i.named || result.Fault != nil; result.Part != nil {
		for _, p := range result.Part.Row().Points {
			i.points[ownedPoint{result.ID.Employee, p}] = true
		}
	}
	return err
}

func (i *importer) PassOver(outcome.Reason)                {}
func (i *importer) Reject(importers.Place, *outcome.Fault) { i.named = true }

func importAll(input []byte) *importer {
	sink := &importer{points: map[ownedPoint]bool{}}
	if err := jsondoc.Read(bytes.NewReader(input), "", sink); err != nil {
		sink.named = true
	}
	return sink
}

// fleetDay gives documents of 1 to 60 points, so that a block may span several.
func fleetDay(random *rand.Rand) (lines []string) {
	date, _ := day.ParseDate("2026-12-14")
	stamp := day.Stamp{DT: firstSecond, Ver: "1.0", By: "tech"}
	for n, size := range []int{40, 1, 3, 60, 2, 2, 20, 30} {
		doc := day.Document{ID: day.ID{Date: date, Employee: fmt.Sprint("E-", n)}, Email: "e@local", Created: stamp, Updated: stamp, ThresholdM: 100, ExpiresAt: date.Expiry(30, time.UTC)}
		for i := range size {
			doc.Points = append(doc.Points, day.Point{Time: firstSecond + int64(60*i+random.IntN(60)), Lat: float64(41e6+random.IntN(1e6)) / 1e6, Lon: float64(-88e6+random.IntN(1e6)) / 1e6})
		}
		lines = append(lines, string(doc.AppendExport(nil)))
	}
	return lines
}

// mishaps runs one kind of damage on each shape of export, and gives the inputs
// from which a point was invented, or lost without a word.
func mishaps(trials int, happen func(*rand.Rand, []byte) []byte) (unnoticed []string) {
	random := rand.New(rand.NewPCG(14, 2))
	docs := fleetDay(random)
	var rows []string
	for n, doc := range docs {
		rows = append(rows, fmt.Sprintf(`{"seq":%d,"id":"track:2026-12-14:E-%[1]d","doc":%s,"changes":[{"rev":"1-a"}]}`, n, doc))
	}
	shapes := []string{layouts["lines"].join(docs...), layouts["changes"].join(rows...), pretty(layouts["list"].join(docs...)), "[" + strings.Join(docs, ",") + "]"}
	recorded := importAll([]byte(shapes[0])).points
	for trial := range trials {
		whole, size := []byte(shapes[trial%len(shapes)]), 512
		if random.IntN(2) == 0 {
			size = 100 + random.IntN(900)
		}
		at := random.IntN(len(whole) - size)
		input := slices.Concat(whole[:at], happen(random, whole[at:at+size]), whole[at+size:])
		got, invented := importAll(input), false
		for p := range got.points {
			invented = invented || !recorded[p]
		}
		if invented || len(got.points) < len(recorded) && !got.named {
			unnoticed = append(unnoticed, string(input))
		}
	}
	return unnoticed
}

func TestOverwrittenBytesInventNothingAndAreNamed(t *testing.T) {
	for name, change := range map[string]func(*rand.Rand, byte) byte{
		"random bytes": func(random *rand.Rand, _ byte) byte { return byte(random.Uint32()) },
		"random text":  func(random *rand.Rand, _ byte) byte { return byte(' ' + random.IntN(95)) },
		"zeros":        func(*rand.Rand, byte) byte { return 0 },
		"erased flash": func(*rand.Rand, byte) byte { return 0xff },
		"stuck bits":   func(_ *rand.Rand, c byte) byte { return c | 0x44 },
	} {
		unnoticed := mishaps(400, func(random *rand.Rand, block []byte) (changed []byte) {
			for _, c := range block {
				changed = append(changed, change(random, c))
			}
			return changed
		})
		if len(unnoticed) > 0 {
			t.Errorf("%s: %d went unnoticed, such as %q", name, len(unnoticed), unnoticed[0])
		}
	}
}

// A splice from one number to another can leave a faultless document, which
// differs from a recorded one at most by a pointCount that looks stale.
func TestSplicesAreNamedUnlessTheyLeaveNoTrace(t *testing.T) {
	const trials = 1000
	for copies, most := range map[int]int{0: trials / 12, 2: trials / 20} {
		unnoticed := mishaps(trials, func(_ *rand.Rand, block []byte) []byte { return slices.Repeat(block, copies) })
		if len(unnoticed) > most {
			t.Errorf("%d copies of a block: %d of %d went unnoticed", copies, len(unnoticed), trials)
		}
	}
}

func TestAStaleCountAloneIsNoDamage(t *testing.T) {
	doc := fleetDay(rand.New(rand.NewPCG(1, 1)))[0]
	for _, count := range []string{"0", "39", "4000"} {
		stale := strings.Replace(doc, `"pointCount":40`, `"pointCount":`+count, 1)
		if got := importAll([]byte(stale)); stale == doc || got.named || len(got.points) != 40 {
			t.Errorf("pointCount %s: %d points, named %v", count, len(got.points), got.named)
		}
	}
}

func TestACutFromOneMapToAnotherIsDamage(t *testing.T) {
	date, _ := day.ParseDate("2026-12-14")
	stamp := day.Stamp{DT: firstSecond, Ver: "1.0", By: "tech"}
	// trail gives a document, and where in it each point starts.
	trail := func(employee string, date day.Date, start int64, size int, lon float64) (text string, starts []int) {
		doc := day.Document{ID: day.ID{Date: date, Employee: employee}, Created: stamp, Updated: stamp, ThresholdM: 100, ExpiresAt: date.Expiry(30, time.UTC)}
		for i := range size {
			doc.Points = append(doc.Points, day.Point{Time: start + int64(60*i), Lat: 41 + float64(i)/512, Lon: lon})
		}
		text = string(doc.AppendExport(nil))
		for _, p := range doc.Points {
			starts = append(starts, strings.Index(text, fmt.Sprintf(`"%d":`, p.Time)))
		}
		return text, starts
	}
	for name, second := range map[string]struct {
		date  day.Date
		start int64
		lon   float64
	}{
		"an earlier shift": {date, firstSecond - 7201, -87.01},
		"a later shift":    {date, firstSecond + 7201, -87.01},
		"the same shift":   {date, firstSecond + 1, -87.01},
		"the next day":     {date + 1, firstSecond + 86400, -87},
	} {
		for _, size := range []int{3, 12} {
			a, inA := trail("E-1", date, firstSecond, size, -87)
			b, inB := trail("E-2", second.date, second.start, size+1, second.lon)
			for keep := 1; keep < size; keep++ {
				for skip := range size + 1 {
					// A count that is right by chance, with times in order, leaves only one trace.
					shows := skip != keep+1 || second.start < firstSecond
					if got := importAll([]byte(a[:inA[keep]] + b[inB[skip]:])); shows && (!got.named || len(got.points) > 0) {
						t.Errorf("%s, %d points of %d and then from point %d: %d imported, named %v", name, keep, size, skip, len(got.points), got.named)
					}
				}
			}
		}
	}
}

func TestACutWithinAMapIsDamageIfItLeavesAJumpOrAPause(t *testing.T) {
	head, _, _ := strings.Cut(fleetDay(rand.New(rand.NewPCG(1, 1)))[0], `"pointCount"`)
	head += `"pointCount":30,"last":[41,-87,1797260000],"tracking":{`
	for i := range 8 {
		head += fmt.Sprintf(`"%d":[41,-87],`, firstSecond+60*i)
	}
	for rest, damaged := range map[string]bool{
		`"1797250100":[41,41.5],"1797260000":[41,-87]`: true,  // a longitude from another point's latitude
		`"1797255000":[41,-87.1]`:                      true,  // a colleague's shorter shift
		`"1797250100":[41,-87]`:                        false, // no trace but fields that are out of date
	} {
		if got := importAll([]byte(head + rest + "}}")); got.named != damaged {
			t.Errorf("%s: named %v", rest, got.named)
		}
	}
}

func TestAStaleLastIsNoDamage(t *testing.T) {
	const points = `"tracking":{"1797249600":[41,-87],"1797249720":[41.02,-87],"1797249660":[41.01,-87]}}`
	doc := fleetDay(rand.New(rand.NewPCG(1, 1)))[0]
	head, _, _ := strings.Cut(doc, `"pointCount"`)
	for _, last := range []string{"null", "[41,-87,1797249600]", "[41.5,-87,1797249660]", "[1,2,3]", "[0,0,1797249700]"} {
		if got := importAll([]byte(head + `"pointCount":1,"last":` + last + "," + points)); got.named || len(got.points) != 3 {
			t.Errorf("last %s: %d points, named %v", last, len(got.points), got.named)
		}
	}
}
