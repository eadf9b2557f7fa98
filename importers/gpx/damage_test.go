package gpx

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"crumbs/model/day"
	"crumbs/model/outcome"
)

var pointLayouts = map[string]string{
	"plain":      plainPoint,
	"time first": `<trkpt lat="%.5[1]f" lon="%.5[2]f"><time>%[4]sZ</time><course>%.1[3]f</course><speed>5.5</speed><src>gps</src></trkpt>` + "\n",
	"described":  `<trkpt lat="%.6f" lon="%.6f"><desc><![CDATA[at %.0f m]]></desc><!-- fix --><time>%sZ</time></trkpt>`,
	"indented": `
      <trkpt lat="%.7f" lon="%.7f">
        <ele>%.2f</ele>
        <time>%s.000Z</time>
        <extensions>
          <ns3:TrackPointExtension>
            <ns3:hr>88</ns3:hr>
          </ns3:TrackPointExtension>
        </extensions>
      </trkpt>`,
}

// A mishap gives what stands in place of a block of the file.
type mishap func(random *rand.Rand, file, block []byte) []byte

func eachByte(change func(*rand.Rand, byte) byte) mishap {
	return func(random *rand.Rand, _, block []byte) (changed []byte) {
		for _, c := range block {
			changed = append(changed, change(random, c))
		}
		return changed
	}
}

var overwrites = map[string]mishap{
	"random bytes": eachByte(func(random *rand.Rand, _ byte) byte { return byte(random.Uint32()) }),
	"random text":  eachByte(func(random *rand.Rand, _ byte) byte { return byte(' ' + random.IntN(95)) }),
	"zeros":        eachByte(func(*rand.Rand, byte) byte { return 0 }),
	"erased flash": eachByte(func(*rand.Rand, byte) byte { return 0xff }),
	"stuck bits":   eachByte(func(_ *rand.Rand, c byte) byte { return c | 0x44 }),
}

var splices = map[string]mishap{
	"cut out":  func(*rand.Rand, []byte, []byte) []byte { return nil },
	"repeated": func(_ *rand.Rand, _, block []byte) []byte { return slices.Repeat(block, 2) },
	"misplaced": func(random *rand.Rand, file, block []byte) []byte {
		return file[1000+random.IntN(len(file)-2000-len(block)):][:len(block)]
	},
}

// trial is what a file gave after one mishap.
type trial struct {
	input          []byte
	at, size       int
	named          bool
	invented, lost int
}

func (t trial) String() string {
	return fmt.Sprintf("named %v, %d points invented, %d lost, in %q", t.named, t.invented, t.lost, slices.Concat(t.input[t.at-60:t.at+60], []byte(" … "), t.input[t.at+t.size-60:][:120]))
}

func runTrials(t *testing.T, mishaps map[string]mishap, judge func(*testing.T, []trial)) {
	t.Helper()
	for layout, format := range pointLayouts {
		whole := trail(format, 100)
		fixes, _, _ := readAll(whole)
		for name, happen := range mishaps {
			t.Run(layout+", "+name, func(t *testing.T) {
				random := rand.New(rand.NewPCG(14, 1))
				trials := make([]trial, 400)
				for i := range trials {
					size := 512
					if i%2 == 1 {
						size = 100 + random.IntN(900)
					}
					at := 600 + random.IntN(len(whole)-1200-size)
					input := slices.Concat(whole[:at], happen(random, whole, whole[at:at+size]), whole[at+size:])
					trials[i] = compare(fixes, trial{input: input, at: at, size: size})
				}
				judge(t, trials)
			})
		}
	}
}

func compare(recorded []day.Fix, t trial) trial {
	found := map[day.Point]bool{}
	for _, fix := range recorded {
		found[fix.Point] = false
	}
	fixes, file, err := readAll(t.input)
	settings := day.Settings{Now: 1_800_000_000, ThresholdM: 100}
	for _, fix := range fixes {
		if _, known := found[fix.Point]; known && err == nil {
			found[fix.Point] = true
		} else if err == nil && settings.Unusable(&fix) == outcome.None {
			t.invented++
		}
	}
	for _, kept := range found {
		if !kept {
			t.lost++
		}
	}
	t.named = file.Damaged || file.CutShort || err != nil
	return t
}

func TestOverwrittenBytesInventNothingAndAreNamed(t *testing.T) {
	runTrials(t, overwrites, func(t *testing.T, trials []trial) {
		for _, got := range trials {
			const shortestPoint = 85
			if got.invented > 0 || got.lost > 0 && !got.named || got.lost > got.size/shortestPoint+3 {
				t.Fatal(got)
			}
		}
	})
}

func isWellFormed(input []byte) bool {
	decoder := xml.NewDecoder(bytes.NewReader(input))
	for {
		if _, err := decoder.Token(); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// A splice from inside one value to the same value of another point leaves a
// faultless file, which no reader can tell from a recorded one.
func TestSplicesThatLeaveATraceInventNothingAndAreNamed(t *testing.T) {
	runTrials(t, splices, func(t *testing.T, trials []trial) {
		unnoticed := 0
		for _, got := range trials {
			if got.invented == 0 && (got.lost == 0 || got.named) {
				continue
			}
			// A misplaced block has a splice at each end, and only one of them may leave a trace.
			if unnoticed++; !got.named && !isWellFormed(got.input) && !strings.HasSuffix(t.Name(), "misplaced") {
				t.Fatal(got)
			}
		}
		if unnoticed > len(trials)/8 {
			t.Errorf("%d of %d went unnoticed", unnoticed, len(trials))
		}
	})
}

func TestAnOddityIsDamageOnlyWherePointsAreMissing(t *testing.T) {
	for input, want := range map[string]string{
		`{$P1$P2$P3$S4<ele>4$T4</trkpt>$P5}`:                                                 "1 2 3 4 5",
		`{$P1$P2$P3$S4<ele>4$T7</trkpt>$P8}`:                                                 "1 2 3 8#1 damaged",
		`{$P1$P2$P3$S4$T4<speed>4</sat></trkpt>$P8}`:                                         "1 2 3 4 8#1 damaged",
		`{$P1$P2$P3$S7<desc>a<br>b<p>c</b> > d</desc>$T7</trkpt>$P8}`:                        "1 2 3 7 8",
		`{$S1<ele>4$T1</trkpt>$S2<ele>4$T2</trkpt>$S3<ele>4$T3</trkpt>$S8<ele>4$T8</trkpt>}`: "1 2 3 8",
		"{$P1,$P2 Notice: low battery $P3}":                                                  "1 2 3",
		`{$P1$S2<ele>4:09Z</time></trkpt>$P3}`:                                               "1 3#1 damaged",
		`{$P1$S2$T2<ele>4</elev></trkpt>$P3$S4$T4</ele></trkpt>$P5}`:                         "1 2 3 4 5",
		`<gpx creator="a$P5$P6}`:                                                             "5 6 damaged",
		`{$P1$T5</trkpt>$P6}`:                                                                "1 6#1 damaged",
	} {
		fixes, file, err := readAll([]byte(shorthand.Replace(input)))
		if got := describe(fixes, file); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", input, got, err, want)
		}
	}
}

func TestWhatNamesAnOwnerIsKeptWholeOrRefused(t *testing.T) {
	for _, spell := range []string{"%s", "<![CDATA[%s]]>", "&#118;%s", "<b>%s</b>"} {
		for _, length := range []int{600, 60_000, 70_000, 1 << 20} {
			name := strings.Repeat("v", length)
			track := func(number string) string {
				return "<trk><name>" + fmt.Sprintf(spell, name+number) + "</name>$P1</trk>"
			}
			_, file, err := readAll([]byte(shorthand.Replace("<gpx>" + track("1") + track("2") + "</gpx>")))
			if length > maxTagBytes {
				if !errors.Is(err, errLongName) {
					t.Errorf("%s of %d bytes: got %v", spell, length, err)
				}
			} else if err != nil || file.Damaged || !strings.Contains(file.Tracks[0].Device, name+"1") || !strings.Contains(file.Tracks[1].Device, name+"2") {
				t.Errorf("%s of %d bytes: got %.80v, %v", spell, length, fmt.Sprint(file), err)
			}
		}
	}
	user := strings.Repeat("a", 600)
	_, file, err := readAll([]byte(shorthand.Replace(`{gpx}<metadata><author><email id="` + user + `" domain="example.com"/></author></metadata><trk/></gpx>`)))
	if err != nil || file.Tracks[0].AuthorEmail != user+"@example.com" {
		t.Errorf("got %+v, %v", file, err)
	}
}

func TestAnUnusualPointBeforeOrAfterAPauseIsNoDamage(t *testing.T) {
	const photo = "IMG_20261214_101500_inspection_of_the_meter_cabinet.jpg"
	point := func(at, attributes, children string) string {
		return `<trkpt lat="48.1" lon="11.5"` + attributes + `><time>2026-12-14T` + at + `</time>` + children + `</trkpt>`
	}
	for name, unusual := range map[string]string{
		"an attribute":   point("10:05:01Z", ` id="p7"`, ""),
		"a namespace":    point("10:05:01Z", ` xmlns:a="urn:a" a:lat="1"`, ""),
		"no seconds":     point("10:05Z", "", ""),
		"no zone":        point("10:05:01", "", ""),
		"a photo":        point("10:05:01Z", "", "<name>"+photo+"</name>"),
		"a long remark":  point("10:05:01Z", "", "<desc>Taken at the second stop of the morning: "+photo+"</desc>"),
		"a key in a tag": point("10:05:01Z", "", "<extensions><key>"+strings.Repeat("9f3a", 16)+"</key></extensions>"),
	} {
		input := "<gpx><trk><trkseg>"
		for second := 1; second <= 5; second++ {
			input += point(fmt.Sprintf("10:00:0%dZ", second), "", "")
		}
		input += unusual + point("10:20:01Z", "", "") + point("10:20:02Z", "", "") + "</trkseg></trk></gpx>"
		if fixes, file, err := readAll([]byte(input)); len(fixes) != 8 || file.Damaged || err != nil {
			t.Errorf("%s: %d of 8 points, damaged %v, %v", name, len(fixes), file.Damaged, err)
		}
	}
}
