package gpx

import (
	"encoding/xml"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"crumbs/model/day"
	"crumbs/model/outcome"
)

// writer makes well-formed GPX in the many ways that XML allows.
type writer struct {
	*rand.Rand
	prefix string
}

func (w writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w writer) some(most int, part func() string) (all string) {
	for range w.IntN(most + 1) {
		all += part()
	}
	return all
}

func (w writer) aside() string {
	return w.pick("", "", "", "\n  ", strings.Repeat(" ", 40), shorthand.Replace("<!-- > $P9 -->"), shorthand.Replace("<?pi $P9?>"), shorthand.Replace("<![CDATA[$P9]]>"))
}

func (w writer) element(name, attributes string, children ...string) string {
	w.Shuffle(len(children), func(i, j int) { children[i], children[j] = children[j], children[i] })
	start, content := "<"+w.prefix+name+attributes+w.pick("", "", " "), strings.Join(children, w.aside())
	if content == "" && w.IntN(2) == 0 {
		return start + "/>"
	}
	return start + ">" + content + "</" + w.prefix + name + w.pick(">", ">", "\n>")
}

func (w writer) attribute(name, value string) string {
	quote := w.pick(`"`, `'`)
	return w.pick(" ", "\n\t") + name + w.pick("=", "=", " = ") + quote + w.spell(value, "%c", "&#%d;") + quote
}

func (w writer) spell(value string, forms ...string) (spelt string) {
	plain := w.IntN(2) == 0
	for _, c := range value {
		switch {
		case c == '<' || c == '&':
			spelt += fmt.Sprintf("&#x%X;", c)
		case plain:
			spelt += string(c)
		default:
			spelt += fmt.Sprintf(w.pick(forms...), c)
		}
	}
	return spelt
}

func (w writer) value(name, text string) string {
	return w.element(name, "", w.spell(text, "%c", "%c", "&#x%x;", "<![CDATA[%c]]>", "%c<!-- -->"))
}

func (w writer) time() string {
	zone := time.FixedZone("", 1800*(w.IntN(49)-24))
	return w.value("time", time.Unix(noon+w.Int64N(1e6), w.Int64N(1e9)).In(zone).Format(w.pick(time.RFC3339, time.RFC3339Nano)))
}

// side may hide anything, as it is closed.
func (w writer) side(depth int) string {
	if depth == 0 {
		return ""
	}
	inner := func() string {
		return w.pick(w.time(), w.value("name", "no"), w.element("trk", "", w.point(0)), w.point(0), w.side(depth-1))
	}
	return w.element(w.pick("extensions", "desc", "link", "wpt", "rte", "trkpts"), w.pick("", w.attribute("href", "a>b/>")), w.some(2, inner))
}

func (w writer) point(depth int) string {
	coordinate := func(name string) string {
		return w.attribute(name, fmt.Sprintf(w.pick("%.6f", "%v", "%.25f", "%E"), 180*w.Float64()-90))
	}
	first, second := coordinate("lat"), coordinate("lon")
	return w.element("trkpt", w.pick(first+second, second+first), w.some(1, w.time), w.some(1, func() string { return w.side(depth) }))
}

func (w writer) document() string {
	segment := func() string {
		return w.element("trkseg", "", w.some(5, func() string { return w.point(2) }), w.side(1))
	}
	track := func() string {
		return w.element("trk", "", w.value("name", w.pick("van-1", "a<b&c>d", "é&amp;", "")), w.some(2, segment), w.side(2))
	}
	namespace := strings.TrimSuffix("xmlns:"+w.prefix, ":")
	return w.pick("", prolog) + w.element("gpx", w.attribute(namespace, "http://www.topografix.com/GPX/1/1"), w.some(3, track), w.side(2))
}

func readWithEncodingXML(input string) (fixes []day.Fix, tracks []Track, err error) {
	var parsed struct {
		Tracks []struct {
			Name   string `xml:"name"`
			Points []struct {
				Lat  float64    `xml:"lat,attr"`
				Lon  float64    `xml:"lon,attr"`
				Time *time.Time `xml:"time"`
			} `xml:"trkseg>trkpt"`
		} `xml:"trk"`
	}
	err = xml.Unmarshal([]byte(input), &parsed)
	for i, track := range parsed.Tracks {
		tracks = append(tracks, Track{Device: track.Name})
		for _, point := range track.Points {
			fix := day.Fix{Point: day.Point{Lat: point.Lat, Lon: point.Lon}, Track: i}
			if point.Time != nil {
				fix.Time, fix.HasTime = point.Time.Unix(), true
			}
			fixes = append(fixes, fix)
		}
	}
	return fixes, tracks, err
}

func TestAgreesWithEncodingXML(t *testing.T) {
	for seed := range uint64(400) {
		w := writer{Rand: rand.New(rand.NewPCG(seed, 0))}
		w.prefix = w.pick("", "ns2:")
		input := w.document()
		wantFixes, wantTracks, err := readWithEncodingXML(input)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		fixes, file, err := readAll([]byte(input))
		if err != nil || file.CutShort || file.Damaged || !slices.Equal(fixes, wantFixes) || !slices.Equal(file.Tracks, wantTracks) {
			t.Fatalf("seed %d: got %v, %+v, %v\nwant %v, %+v", seed, fixes, file, err, wantFixes, wantTracks)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range casePaths(f) {
		f.Add(contents(f, path))
	}
	for _, c := range markupCases {
		if len(c.input) < 1000 {
			f.Add([]byte(shorthand.Replace(c.input)))
		}
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		fixes, file, err := readAll(input)
		var fault *outcome.Fault
		if err != nil && (!errors.As(err, &fault) || fault.Reason == outcome.WrongFormat && Sniff(input)) {
			t.Errorf("unexpected error %v", err)
		}
		for _, fix := range fixes {
			if fix.Track < 0 || fix.Track >= len(file.Tracks) || fix.AccuracyM < 0 {
				t.Errorf("%+v in a file of %d tracks", fix, len(file.Tracks))
			}
		}
	})
}

func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2026-12-10T16:06:08.5+01:00", "Thu Dec 10 16:06:08 UTC 2026", "2026-W50-4T1606Z"} {
		f.Add("2026-12-10T16:06:07Z", seed)
	}
	f.Fuzz(func(t *testing.T, before, text string) {
		var fresh, used timeParser
		used.parse([]byte(before))
		got, ok := fresh.parse([]byte(text))
		if again, okAgain := used.parse([]byte(text)); again != got || okAgain != ok {
			t.Errorf("%q reads as %d, but after %q as %d", text, got, before, again)
		}
		if want, err := time.Parse(time.RFC3339, text); err == nil && ok && got != want.Unix() {
			t.Errorf("%q reads as %d", text, got)
		}
	})
}
