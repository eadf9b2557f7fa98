package gpx

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestNumbersAreThoseOfStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		text := strconv.FormatFloat((2*random.Float64()-1)*math.Pow10(random.IntN(26)-5), "fffE"[random.IntN(4)], random.IntN(32)-1, 64)
		if random.IntN(2) == 0 { // any digits, not just those of a float64
			text = fmt.Sprintf("%d.%019d%d", random.IntN(180), random.Uint64N(1e19), random.Uint64())[:4+random.IntN(19)]
		}
		want, _ := strconv.ParseFloat(text, 64)
		for _, spelling := range []string{text, strings.Replace(text, ".", ",", 1)} {
			if got := parseNumber([]byte(spelling)); math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%s reads as %v", spelling, got)
			}
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"-0", "5.", ".5", "+1", "9007199254740993", "9007199254740993.0000001", "999999999999999999.9", "0.0000000000000000000001"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := strconv.ParseFloat(text, 64)
		if strings.Trim(text, "0123456789.+-eE") != "" || strings.ContainsAny(text, ",_xX") {
			return
		}
		if got := parseNumber([]byte(text)); err == nil && math.Float64bits(got) != math.Float64bits(want) || err != nil && !math.IsNaN(got) {
			t.Errorf("%q reads as %v", text, got)
		}
	})
}

func TestWhatIsNoNumber(t *testing.T) {
	for _, text := range []string{"", "-", ".", "NaN", "Inf", "-infinity", "0x1p4", "1_0", "1e999", "1e", "1.2.3", "1,2.3", "1 2", "12N", "--1", "4:30", "4/3"} {
		if got := parseNumber([]byte(text)); !math.IsNaN(got) {
			t.Errorf("%q reads as %v", text, got)
		}
	}
}

func TestSpellingsOfOneInstant(t *testing.T) {
	var parser timeParser
	for instant, spellings := range map[string][]string{
		"2026-12-10T16:06:08Z": {
			"2026-12-10T16:06:08.999999999999999999999Z", "2026-12-10t16:06:08,5z", "2026-12-10 16:06:08", "2026-12-10  16:06:08 UTC",
			"2026-12-10T17:06:08+01:00", "2026-12-10T09:06:08-0700", "2026-12-10T18:06:08+02", "2026-12-11T06:06:08+14:00",
			"2026-12-10T21:51:08 +05:45", "2026-12-10T15:06:08−01:00", "2026-12-10 18:06:08 GMT+2", "2026-12-10T16:06:08-00:00",
			"2026-12-10T17:06:08+01:00[Europe/Paris]", "20261210T160608Z", "20261210160608", "20261210T170608.5+0100",
			"2026/12/10 16:06:08", "2026.12.10_16:6:8Z", "2026:12:10 16:06:08", "2026-344T16:06:08Z", "2026-W50-4T16:06:08Z",
			"2026-12-10 4:06:08 PM", "Thu, 10 Dec 2026 16:06:08 GMT", "December 10, 2026, 4:06:08 pm", "10-DEC-2026 16:06:08",
			"Thu Dec 10 17:06:08 GMT+01:00 2026", "Thu Dec 10 16:06:08 2026", "Thu Dec 10 2026 17:06:08 GMT+0100 (CET)",
			"۲۰۲۶-۱۲-۱۰T۱۶:۰۶:۰۸Z", "\u200f٢٠٢٦-١٢-١٠T١٩:٠٦:٠٨٫٥\u200e+٠٣:٠٠", "२०२६-१२-१०T१६:०६:०८Z", "２０２６－１２－１０ １６：０６：０８", "𝟸𝟶𝟸𝟼-12-10T16:06:08Z",
			"2026-12-10T4:06:08\u202fPMZ", "2026-12-10\u00a04:06:08\u2009p.m.", "2026-12-10\u30004:06:08 p.\u00a0m. UTC", "2026-12-10 11:06:08 a.m.-05:00",
			"1796918768", "1796918768.9", "1796918768999",
		},
		"2026-12-25T00:00:00Z": {"2026-12-24T24:00:00Z", "2026-12-25T00:00Z", "25.12.2026 0:00:00", "12/25/2026 12:00 AM"},
		"2016-12-31T23:59:59Z": {"2016-12-31T23:59:60Z", "2017-01-01T00:59:60+01:00"},
		"2028-02-29T01:02:03Z": {"2028-2-29T1:02:03"},
	} {
		want, _ := time.Parse(time.RFC3339, instant)
		for _, text := range append(spellings, instant) {
			if got, ok := parser.parse([]byte(text)); !ok || got != want.Unix() {
				t.Errorf("%q reads as %v, %v", text, time.Unix(got, 0).UTC(), ok)
			}
		}
	}
}

func TestWhatIsNoTime(t *testing.T) {
	var parser timeParser
	for _, text := range []string{
		"", "null", "0", "2026-12-10", "2026-12-10Z", "2026-12-10+01:00", "2026-12-10T", "16:06:08", "2026-12-10T16", "2026-12-10T16:06:0",
		"2026-02-29T16:06:08Z", "2026-13-01T16:06:08Z", "2026-12-00T16:06:08Z", "2026-366T16:06:08Z", "2026-W50-8T16:06:08Z",
		"2026-12-10T24:00:01Z", "2026-12-10T24:00:00.5Z", "2026-12-10T16:60:08Z", "2026-12-10T16:06:60Z", "2026-12-10T16:06.5Z",
		"2026-12-10T16:06:08+25:00", "2026-12-10T16:06:08+01:60", "2026-12-10T16:06:08+", "2026-12-10T16:06:08+01:00Z", "2026-12-10T16:06:08Z+01:00",
		"2026-12-10T16:06:08 01:00", "2026-12-10T16:06:08 CST", "2026-12-10T16:06:08[Europe/Paris]", "2026-12-10 16:06:08 PM",
		"10/12/2026 16:06:08", "10.12.2026 16:06:08", "26-12-10T16:06:08Z", "12026-12-10T16:06:08Z", "2026-12-10T16:06:081Z",
	} {
		if got, ok := parser.parse([]byte(text)); ok {
			t.Errorf("%q reads as %v", text, time.Unix(got, 0).UTC())
		}
	}
}

// A parser remembers the last time that it read, which must not show.
func TestTimesOfATrack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var parser timeParser
	at, layout := time.Unix(noon, 0), time.RFC3339
	for range 100_000 {
		if at = at.Add(time.Duration(random.Int64N(20e9))); random.IntN(20) == 0 {
			at = at.In(time.FixedZone("", 900*(random.IntN(105)-48)))
			layout = []string{time.RFC3339, time.RFC3339Nano, time.RFC1123Z, "20060102150405Z0700", "2006-1-2 3:04:05 PM -0700"}[random.IntN(5)]
		}
		if got, ok := parser.parse([]byte(at.Format(layout))); !ok || got != at.Unix() {
			t.Fatalf("%s reads as %v, %v", at.Format(layout), time.Unix(got, 0).UTC(), ok)
		}
	}
}
