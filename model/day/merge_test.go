package day_test

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"crumbs/importers/jsondoc"
	"crumbs/model/day"
	"crumbs/model/outcome"
)

// somePoints crowd into few seconds and metres, so that ties and near misses are
// common. One run in several is long enough to reach the cap with another.
func somePoints(t *rapid.T) []day.Point {
	bySecond := map[int64]day.Point{}
	for range rapid.IntRange(1, 12).Draw(t, "points") {
		p := north(noon+rapid.Int64Range(0, 20).Draw(t, "second"), 70*float64(rapid.IntRange(0, 6).Draw(t, "step")))
		bySecond[p.Time] = p
	}
	if rapid.IntRange(0, 9).Draw(t, "long") == 5 {
		start := noon + rapid.Int64Range(-3000, 3000).Draw(t, "start")
		for i := range rapid.Int64Range(2500, 3980).Draw(t, "length") {
			bySecond[start+i] = north(start+i, float64(i%50)*130)
		}
	}
	return slices.SortedFunc(maps.Values(bySecond), func(a, b day.Point) int { return int(a.Time - b.Time) })
}

func someDeviceDay(t *rapid.T) day.Document {
	stamp := func() day.Stamp {
		return day.Stamp{
			DT:  noon + rapid.Int64Range(0, 2).Draw(t, "dt"),
			Ver: rapid.SampledFrom([]string{"", "1.0", "2.0"}).Draw(t, "ver"),
			By:  rapid.SampledFrom([]string{"tech", `"quoted" \ <é>`, "\t"}).Draw(t, "by"),
		}
	}
	doc := deviceDay(somePoints(t)...)
	doc.Created, doc.Updated = stamp(), stamp()
	doc.Email = rapid.SampledFrom([]string{"", "e-123@local", "a.b+c@example.com"}).Draw(t, "email")
	doc.ThresholdM = rapid.SampledFrom([]float64{50, 100, 152}).Draw(t, "threshold")
	doc.ExpiresAt -= 3600 * rapid.Int64Range(0, 2).Draw(t, "hours early")
	return doc
}

func someParts(t *rapid.T) (parts []*day.Part) {
	for range rapid.IntRange(1, 5).Draw(t, "parts") {
		if rapid.Bool().Draw(t, "from a device") {
			parts = append(parts, devicePart(t, someDeviceDay(t)))
		} else {
			fromGPX, _ := replay(t, settingsIn("UTC"), somePoints(t)...)
			parts = append(parts, fromGPX...)
		}
	}
	return parts
}

// throughStorage is what the table gives back for a part.
func throughStorage(part *day.Part) *day.Part {
	row := part.Row()
	doc := must(day.FromStored(must(jsondoc.Parse(row.AppendJSON(nil)))))
	return must((&day.Row{Document: doc, Remainder: row.Remainder}).Part())
}

func TestOrderRepeatsAndBatchesNeverChangeTheDay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := someParts(t)
		want := day.Merge(parts...).Row()

		repeats := rapid.SliceOfN(rapid.SampledFrom(parts), 0, 3).Draw(t, "repeats")
		arrivals := rapid.Permutation(slices.Concat(parts, repeats)).Draw(t, "order")
		var stored []*day.Part
		for batch := range slices.Chunk(arrivals, rapid.IntRange(1, 3).Draw(t, "batch size")) {
			stored = []*day.Part{throughStorage(day.Merge(slices.Concat(stored, batch)...))}
		}
		got := stored[0].Row()
		if !bytes.Equal(got.AppendJSON(nil), want.AppendJSON(nil)) || !bytes.Equal(got.AppendContent(nil), want.AppendContent(nil)) {
			t.Fatalf("got %d points, want %d", len(got.Points), len(want.Points))
		}
		checkSchema(t, got.Document)
	})
}

func TestEveryMergedPointHasOneOutcome(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := someParts(t)
		after := day.Merge(parts...).Row().Points
		var stored int64
		for i, counts := range day.Account(parts, nil, after) {
			if counts.Total() != int64(parts[i].Len()) {
				t.Fatalf("%d of %d points counted", counts.Total(), parts[i].Len())
			}
			stored += counts[outcome.Stored]
		}
		if stored != int64(len(after)) {
			t.Fatalf("%d points counted as stored, and the day has %d", stored, len(after))
		}
	})
}

func TestACanonicalDeviceDocumentComesBackUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := someDeviceDay(t)
		doc.Points[0].Lat = math.Abs(rapid.Float64Range(0, 90).Draw(t, "any latitude"))
		row := devicePart(t, doc).Row()
		if !bytes.Equal(row.AppendJSON(nil), doc.AppendJSON(nil)) || !slices.Equal(row.Points, doc.Points) || row.Remainder != nil {
			t.Fatalf("got %s", row.AppendJSON(nil))
		}
		checkSchema(t, row.Document)
	})
}

func TestDevicePointsOutrankGPXPoints(t *testing.T) {
	device := devicePart(t, deviceDay(north(noon+10, 200), north(noon+20, 210)))
	fromGPX, _ := replay(t, settingsIn("UTC"), north(noon, 150), north(noon+10, 900), north(noon+25, 260), north(noon+30, 400))
	got := day.Merge(fromGPX[0], device).Row()
	want := []day.Point{north(noon, 150), north(noon+10, 200), north(noon+20, 210), north(noon+30, 400)}
	if !slices.Equal(got.Points, want) || got.Created.By != "tech" {
		t.Errorf("got %v, stamped by %s", got.Points, got.Created.By)
	}

	// A smaller threshold brings back the GPX point that the document left out.
	finer := deviceDay()
	finer.ThresholdM = 40
	again := day.Merge(throughStorage(day.Merge(fromGPX[0], device)), devicePart(t, finer)).Row()
	if !slices.Contains(again.Points, north(noon+25, 260)) {
		t.Errorf("got %v", again.Points)
	}
}

func TestGPXPointsOnlyFillTheRoomThatDevicePointsLeave(t *testing.T) {
	doc := deviceDay()
	for i := range int64(day.MaxPoints - 1) {
		doc.Points = append(doc.Points, north(noon+i, 0))
	}
	fromGPX, _ := replay(t, settingsIn("UTC"), north(noon-20, 500), north(noon-10, 900))
	got := day.Merge(devicePart(t, doc), fromGPX[0]).Row().Points
	if !slices.Equal(got, append([]day.Point{north(noon-20, 500)}, doc.Points...)) {
		t.Errorf("got %d points, starting with %v", len(got), got[:2])
	}
}

func TestTheEnvelopeOfAMerge(t *testing.T) {
	early, late := deviceDay(north(noon, 5)), deviceDay(north(noon, 9))
	early.Created.DT, early.Email, early.ExpiresAt = noon-5, "early@local", early.ExpiresAt-3600
	late.Updated.DT, late.ThresholdM = noon+5, 50
	got := day.Merge(devicePart(t, late), devicePart(t, early)).Row()
	want := early
	want.Updated, want.Email, want.ThresholdM = late.Updated, "", 50
	if !bytes.Equal(got.AppendJSON(nil), want.AppendJSON(nil)) {
		t.Errorf("got %s", got.AppendJSON(nil))
	}
}
