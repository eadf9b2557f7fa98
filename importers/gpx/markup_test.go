package gpx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"crumbs/model/day"
	"crumbs/model/outcome"
)

const (
	prolog = `<?xml version="1.0" encoding="UTF-8"?>`
	root   = `<gpx version="1.1" creator="Logger" xmlns="http://www.topografix.com/GPX/1/1">`
	noon   = 1_796_904_000 // 2026-12-10T12:00:00Z
)

// shorthand spells out the markup that most cases share. Point n is at n,n and
// n seconds after noon; point 9 is always a look-alike.
var shorthand = func() *strings.Replacer {
	pairs := []string{"{gpx}", root, "{", root + "<trk><trkseg>", "}", "</trkseg></trk></gpx>"}
	for n := 1; n <= 9; n++ {
		start, when := fmt.Sprintf(`<trkpt lat="%d" lon="%d">`, n, n), fmt.Sprintf("<time>2026-12-10T12:00:0%dZ</time>", n)
		pairs = append(pairs, fmt.Sprint("$P", n), start+when+"</trkpt>", fmt.Sprint("$S", n), start, fmt.Sprint("$T", n), when)
	}
	return strings.NewReplacer(pairs...)
}()

// describe gives "n" for point n, with whatever is unusual about it.
func describe(fixes []day.Fix, file File) string {
	var words []string
	for _, fix := range fixes {
		word := fmt.Sprint(fix.Lat)
		if fix.Lon != fix.Lat {
			word += fmt.Sprint(",", fix.Lon)
		}
		if !fix.HasTime {
			word += "@none"
		} else if float64(fix.Time-noon) != fix.Lat {
			word += fmt.Sprint("@", fix.Time-noon)
		}
		if fix.AccuracyM != 0 {
			word += fmt.Sprint("±", fix.AccuracyM)
		}
		if fix.Track != 0 {
			word += fmt.Sprint("#", fix.Track)
		}
		words = append(words, word)
	}
	if file.Damaged {
		words = append(words, "damaged")
	}
	if file.CutShort {
		words = append(words, "cut")
	}
	return strings.Join(words, " ")
}

var markupCases = []struct{ what, input, want string }{
	{"DOCTYPE", `<!DOCTYPE gpx [<!-- it's --><!ELEMENT gpx ANY><!ENTITY e '>$P9'>]>{$P1}`, "1"},
	{"instructions", `<?xml-stylesheet href="a"?>{<?note $P9 ?>$P1}`, "1"},
	{"text before the root", "Warning: headers sent\n{$P1}", "1"},
	{"letter case", `<GPX><Trk><TRKSEG><TrkPt LAT="1" Lon="1"><TIME>2026-12-10t12:00:01z</Time></trkPT></trkseg></TRK></gpx>`, "1"},
	{"spaces", "{<trkpt\nlon = ' 1 '\tlat\n=\"1\" ><time >\n 2026-12-10T12:00:01Z\n</time\n></trkpt >}", "1"},
	{"no quotes", `{<trkpt lat=1 lon=1>$T1</trkpt><trkpt lat=2 lon=2/>}`, "1 2@none"},
	{"markup in values", `{<trkpt a='/> lat="9"' b="a<b" lat="1" x:lat="9" lon="1">$T1</trkpt>}`, "1"},
	{"value never closed", `{$S1<link href="a>$T1</trkpt>$P2}`, "1 2"},
	{"references", `{<trkpt lat="&#49;" lon="1&#x2E;0"><time>2026-12-10T13:00:01&#43;01:00</time></trkpt>}`, "1"},
	{"time in pieces", `{$S1<time>2026-12-10<!-- x -->T13:<![CDATA[00:01]]><?pi ?>+01:00</time></trkpt>}`, "1"},
	{"time split by a child", `{$S1<time>2026-12-10T12:00:01<b/>+01:00</time></trkpt>}`, "1@none"},
	{"two times", `{$S1$T1$T9</trkpt>$S2$T2<time/>$T2</trkpt>}`, "2#1 damaged"},
	{"bare signs", `{$S1<desc>a < b, <3 <b c, <? <! <!x </ <'</desc>$T1</trkpt>$P2}`, "1 2"},
	{"unclosed in a point", `{$S1<ele>4<desc>a<br>b$T1</trkpt>$S2<time>2026-12-10T12:00:02Z<ele>4</ele></trkpt>}`, "1 2"},
	{"unclosed outside", `{gpx}<metadata><name>a<wpt><rte><trk><name>b<trkseg><p>$P1<p>$P2}`, "1 2"},
	{"unclosed extension", `{gpx}<trk><extensions><a/><trkseg>$S1$T1<extensions><b></trkpt>$P2}`, "1 2"},
	{"stray end tags", `{</ele>$S1</b></x:trkpt>$T1</trkpt></trkpt></trkseg>$P2}`, "1 2"},
	{"levels left out", `{gpx}<trk>$P1</trk>$P2</gpx>`, "1 2#1"},
	{"look-alike times", `{$S1<extensions>$T9</extensions><link>$T9</link>$T1</trkpt>$S2<x:time>2026-12-10T12:00:09Z</x:time></trkpt>}`, "1 2@none"},
	{"foreign namespace", `{$S1<time xmlns="urn:x">2026-12-10T12:00:09Z</time></trkpt><x:trkpt lat="9" lon="9"/>}`, "1@none"},
	{"second prefix", `<gpx xmlns:g="http://www.topografix.com/GPX/1/1"><g:trk><g:trkpt lat="1" lon="1">$T1</g:trkpt></g:trk></gpx>`, "1"},
	{"look-alike points", `{gpx}<wpt>$P9</wpt><rte>$P9</rte><trk><desc>$P9</desc>$S1<extensions>{$P9}</extensions>$T1</trkpt></trk></gpx>`, "1"},
	{"many look-alikes", `{<extensions>` + strings.Repeat("$P9", 9000) + `</extensions>$P1}`, "1"},
	{"nested accuracy", `{$S1$T1<extensions><a:TrackPointExtension><o:accuracy_horizontal>7,5</o:accuracy_horizontal></a:TrackPointExtension></extensions></trkpt>}`, "1±7.5"},
	{"worst accuracy", `{$S1$T1<extensions><ulogger:accuracy>8 m</ulogger:accuracy><hAcc>3</hAcc><accuracy>-1</accuracy></extensions></trkpt>$P2}`, "1±8 2"},
	{"look-alike accuracy", `{<extensions><accuracy>9</accuracy></extensions>$S1$T1<extensions><speed><accuracy>9</accuracy></speed><vAcc>9</vAcc></extensions></trkpt>}`, "1"},
	{"accuracy after an unclosed speed", `{$S1$T1<extensions><speed>4<accuracy>200</accuracy></extensions></trkpt>}`, "1±200"},
	{"joined producers", `<gpx creator="Locus Map, Android"><trk>$S1$T1<hdop>5</hdop></trkpt></trk></gpx>` + "\ufeff" + prolog + `{$S2$T2<hdop>5</hdop></trkpt>}`, "1±5 2#1"},
	{"points after the end", `{$P1}$P2}`, "1 2#1"},
	{"point never closed", `{$S1$T1$P2}`, "2#1 damaged"},
	{"broken point", `{<trkpt lat="1" lon="1$T1</trkpt>$P2}`, "2#1 damaged"},
	{"padding after the end", `{$P1}` + strings.Repeat("\x00", 1<<20), "1"},
	{"clutter after the end", `{$P1}<br><script>a<b</script><!-- served in 3 ms -->`, "1"},
	{"hole", `{$P1$S2` + strings.Repeat("\x00", 512) + `$T3</trkpt>$P4}`, "1 4#1 damaged"},
	{"second document cut", `{$P1}` + prolog, "1 cut"},
	{"second document in UTF-16", `{$P1}` + string(inUTF16("\ufeff"+shorthand.Replace("{$P2}"), false)), "1 damaged"},
	{"document in a comment", `{<!-- ` + prolog + `{$P9} --><desc><![CDATA[{$P9}]]></desc>$P1}`, "1"},
	{"huge asides", `{<!--` + strings.Repeat("$P9", 20_000) + `-->$S1<desc>` + strings.Repeat("a", 2<<20) + `</desc>$T1</trkpt>}`, "1"},
}

func TestLooseMarkup(t *testing.T) {
	for _, c := range markupCases {
		fixes, file, err := readAll([]byte(shorthand.Replace(c.input)))
		if got := describe(fixes, file); got != c.want || err != nil {
			t.Errorf("%s: got %.100q, %v; want %q", c.what, got, err, c.want)
		}
	}
}

func TestTracksNameTheirAuthorAndDevice(t *testing.T) {
	input := `<gpx creator="PhoneTrack Nextcloud app"><metadata><name>no</name><author><name>no</name><email domain="example.com" id="a"/></author></metadata>
		<wpt><name>no</name></wpt><trk><link><name>no</name></link><name> R&amp;D &#233; &copy2 &amp;lt; <3 </name>$S1<name>no</name></trkpt></trk>
		<trk><extensions><name>no</name><email>no@example.com</email></extensions><name>van <b>2</b></name></trk></gpx>
		<gpx version="1.0"><name>no</name><trk><name><![CDATA[a&amp;b]]></name></trk><email>b@example.com</email></gpx>
		<?xml version="1.0" encoding="ISO-8859-1"?>{gpx}<trk><name>M` + "\xfc" + `ller</name></trk></gpx>`
	want := []Track{
		{"a@example.com", "R&D é &copy2 &lt; <3", true, false},
		{"a@example.com", "van <b>2</b>", true, false},
		{"b@example.com", "a&amp;b", true, false},
		{"", "Müller", false, false},
	}
	if _, file, err := readAll([]byte(shorthand.Replace(input))); err != nil || !slices.Equal(file.Tracks, want) {
		t.Errorf("got %+v, %v", file.Tracks, err)
	}
}

func TestProducersOfATrackADevice(t *testing.T) {
	for start, want := range map[string]bool{
		`<gpx version="1.0">`: true,
		`<gpx creator="Traccar" xmlns="http://www.topografix.com/GPX/1/1">`: true,
		`<gpx xmlns="http://www.topografix.com/GPX/1/1">`:                   false,
		`<gpx creator="eTrex 10">`:                                          false,
	} {
		if _, file, err := readAll([]byte(start + "<trk/></gpx>")); err != nil || file.Tracks[0].OneOfMany != want {
			t.Errorf("%s: got %+v, %v", start, file, err)
		}
	}
}

func inUTF16(text string, bigEndian bool) (encoded []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return encoded
}

func TestUTF16(t *testing.T) {
	text := shorthand.Replace(prolog + `{gpx}<trk><name>🚐</name>` + strings.Repeat("$P1", 8000) + `</trk></gpx>`)
	for _, input := range [][]byte{inUTF16(text, true), inUTF16(text, false), inUTF16("\ufeff"+text, true), inUTF16("\ufeff"+text, false)} {
		fixes, file, err := readAll(input)
		if err != nil || len(fixes) != 8000 || describe(fixes[7999:], file) != "1" || file.Tracks[0].Device != "🚐" || !Sniff(input[:4095]) {
			t.Errorf("%x: got %d fixes, %+v, %v", input[:2], len(fixes), file, err)
		}
	}
}

func TestCutAnywhere(t *testing.T) {
	first := shorthand.Replace(`{$P1<!-- a -->$S2<desc><![CDATA[b]]></desc><link href='c'/><time><![CDATA[2026-12-10T12:00:02Z]]></time>` +
		`<extensions><x:a b="c">d</x:a></extensions></trkpt><?pi e?>$P3}`)
	second := shorthand.Replace(`{<!-- a --><![CDATA[b]]><?pi c?>$P4}`)
	for length := len(root); length < len(first); length++ {
		for _, tail := range []string{"", strings.Repeat("\x00", 100), second, prolog + second, strings.Repeat("\x00", 100) + prolog + second} {
			want := []string{"1", "2", "3"}[:strings.Count(first[:length], "</trkpt>")]
			ending := "cut"
			if strings.HasSuffix(tail, second) {
				want, ending = append(want, "4"), "damaged"
			}
			fixes, file, err := readAll([]byte(first[:length] + tail))
			got := strings.Replace(describe(fixes, file), "4#1", "4", 1)
			if err != nil || got != strings.Join(append(want, ending), " ") || len(fixes) > 1 && want[len(want)-1] == "4" && fixes[len(fixes)-1].Track != 1 {
				t.Errorf("cut after %q, then %.9q: got %q, %v", first[length-20:length], tail, describe(fixes, file), err)
			}
		}
	}
}

func TestWindowEdgesChangeNothing(t *testing.T) {
	body := `<!-- $P9 -->$S1<time><![CDATA[2026-12-10]]>T12:00:01Z</time></trkpt>` + strings.Repeat("\x00", holeBytes) + `$P2}`
	spaces := strings.Repeat(" ", 2*windowBytes)
	for _, edge := range []int{maxTagBytes, windowBytes - maxTagBytes, windowBytes} {
		for shift := range 400 {
			for _, filler := range []string{"{%s", "{<!--%s-->"} {
				fixes, file, err := readAll(fmt.Appendf(nil, shorthand.Replace(filler+body), spaces[:edge+20-shift]))
				if got := describe(fixes, file); got != "1 2#1 damaged" || err != nil {
					t.Fatalf("edge %d, shift %d: got %q, %v", edge, shift, got, err)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for input, want := range map[string]outcome.Reason{
		"":                                outcome.WrongFormat,
		"lat,lon\n1,2\n":                  outcome.WrongFormat,
		"<kml>{$P1}</kml>":                outcome.WrongFormat,
		"{" + strings.Repeat("<a>", 1000): outcome.OverLimit,
		"{<a b='" + strings.Repeat("c", maxTagBytes) + "'>":                  outcome.OverLimit,
		"{gpx}" + strings.Repeat("<trk/>", maxTracks+1):                      outcome.OverLimit,
		"{gpx}<trk><extensions><trkseg>" + strings.Repeat("$P1", 9000) + "}": outcome.Damaged,
	} {
		var fault *outcome.Fault
		if _, _, err := readAll([]byte(shorthand.Replace(input))); !errors.As(err, &fault) || fault.Reason != want {
			t.Errorf("%.30q: got %v, want %v", input, err, want)
		}
	}
}

func TestErrorsOfTheSource(t *testing.T) {
	whole := shorthand.Replace("{$P1}")
	for _, input := range [][]byte{[]byte(whole), inUTF16(whole, true)} {
		for cause, want := range map[error]error{io.ErrUnexpectedEOF: nil, io.ErrClosedPipe: io.ErrClosedPipe} {
			fixes := 0
			file, err := Read(io.MultiReader(iotest.OneByteReader(bytes.NewReader(input)), iotest.ErrReader(cause)), func(*day.Fix) { fixes++ })
			if !errors.Is(err, want) || file.CutShort != (want == nil) || fixes != 1 || len(file.Tracks) != 1 {
				t.Errorf("%v: got %d fixes, %+v, %v", cause, fixes, file, err)
			}
		}
	}
}

func TestSniff(t *testing.T) {
	for head, want := range map[string]bool{
		"\ufeff\n" + prolog + "<!-- <kml> --><!DOCTYPE gpx><n:GPX creator='cut off": true,
		prolog + "<!-- <gpx> --><kml>":                                              false,
		`{"text": "<gpx>"}`:                                                         false,
		"<gpxdata>":                                                                 false,
		"":                                                                          false,
	} {
		if Sniff([]byte(head)) != want {
			t.Errorf("Sniff(%q) is not %v", head, want)
		}
	}
}
