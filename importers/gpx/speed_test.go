package gpx

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"crumbs/model/day"
)

const plainPoint = "<trkpt lat=\"%.6f\" lon=\"%.6f\"><ele>%.1f</ele><time>%sZ</time></trkpt>\n"

func trail(pointFormat string, seconds int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	input := []byte(prolog + root + "<trk><name>van</name><trkseg>\n")
	for second := range seconds {
		when := time.Unix(noon+int64(second), 0).UTC().Format("2006-01-02T15:04:05")
		input = fmt.Appendf(input, pointFormat, 42+random.Float64(), -88+random.Float64(), 200+random.Float64(), when)
	}
	return append(input, "</trkseg></trk></gpx>\n"...)
}

func BenchmarkRead(b *testing.B) {
	for _, c := range []struct {
		name  string
		input []byte
	}{
		{"plain", trail(plainPoint, 8*3600)},
		{"indented", trail(`      <trkpt lat="%.30f" lon="%.30f">
        <ele>%.20f</ele>
        <time>%s.000Z</time>
        <extensions>
          <ns3:TrackPointExtension>
            <ns3:hr>88</ns3:hr>
          </ns3:TrackPointExtension>
        </extensions>
      </trkpt>
`, 8*3600)},
		{"accuracy", trail(`<trkpt lat="%.7f" lon="%.7f"><ele>%.2f</ele><time>%s+01:00</time><extensions><accuracy>12.00</accuracy></extensions></trkpt>`, 8*3600)},
		{"small", trail(plainPoint, 10)},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.input)))
			b.ReportAllocs()
			source := bytes.NewReader(nil)
			for b.Loop() {
				source.Reset(c.input)
				if _, err := Read(source, func(*day.Fix) {}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
