package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"crumbs/model/day"
	"crumbs/pipeline/sample"
)

// tracks gives GPX files of a fix a second, in a folder an employee. An employee
// has up to perEmployee files, which end yesterday at 16:00 and on the days before.
func (b *bench) tracks(files, perEmployee, fixes int) input {
	in := b.generate(fmt.Sprintf("gpx-%d-%d-%d", files, perEmployee, fixes), func(dir string) (want contents, err error) {
		for i := range files {
			date := b.daysAgo(1 + i%perEmployee)
			start := time.Unix(date.Start(b.zone)+16*3600-int64(fixes), 0)
			path := filepath.Join(dir, employee(i/perEmployee), date.String()+".gpx")
			written := writeFile(path, func(w io.Writer) error { return sample.WriteGPX(w, seed+uint64(i), start, fixes, b.zone) })
			kept, err := b.thin(path, start)
			if err := errors.Join(written, err, b.ctx.Err()); err != nil {
				return want, err
			}
			want = want.plus(kept)
		}
		return want, nil
	})
	in.flags = append(in.flags, "--employee-from-folder")
	return in
}

// thin works out what a phone would keep of a generated track. It shares no code
// with the import, whose result it is there to check.
func (b *bench) thin(path string, start time.Time) (kept contents, err error) {
	file, err := os.Open(path)
	if err != nil {
		return kept, err
	}
	defer file.Close()
	var (
		date             day.Date
		ofDate           int
		lastLat, lastLon float64
	)
	lines, now := bufio.NewScanner(file), start
	for lines.Scan() {
		if !bytes.Contains(lines.Bytes(), []byte("<trkpt")) {
			continue
		}
		quoted := bytes.SplitN(lines.Bytes(), []byte(`"`), 5)
		lat, latErr := strconv.ParseFloat(string(quoted[1]), 64)
		lon, lonErr := strconv.ParseFloat(string(quoted[3]), 64)
		if err := errors.Join(latErr, lonErr); err != nil {
			return kept, err
		}
		if today := day.DateOf(now, b.zone); today != date {
			date, ofDate = today, 0
			kept.Rows++
		}
		if ofDate == 0 || ofDate < day.MaxPoints && metresBetween(lastLat, lastLon, lat, lon) >= 100 {
			lastLat, lastLon = lat, lon
			ofDate++
			kept.Points++
		}
		now = now.Add(time.Second)
	}
	return kept, lines.Err()
}

func metresBetween(lat1, lon1, lat2, lon2 float64) float64 {
	const radiusM, radians = 6_371_000, math.Pi / 180
	haversine := func(degrees float64) float64 { return math.Pow(math.Sin(degrees*radians/2), 2) }
	h := haversine(lat2-lat1) + math.Cos(lat1*radians)*math.Cos(lat2*radians)*haversine(lon2-lon1)
	return 2 * radiusM * math.Asin(math.Sqrt(h))
}
