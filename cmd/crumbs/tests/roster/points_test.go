package roster_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

// rules is a model of the rules of collection that shares no code with them.
type rules struct {
	zone       *time.Location
	firstDay   time.Weekday // of four working days
	from, to   int          // hours; a night shift if to is less
	homeLat    float64
	radiusM    float64
	start, end day.Date
}

func (r rules) why(date day.Date, p day.Point) string {
	local := time.Unix(p.Time, 0).In(r.zone)
	works := func(d time.Weekday) bool { return (d-r.firstDay+14)%7 < 4 }
	onDuty := works(local.Weekday()) && local.Hour() >= r.from && (local.Hour() < r.to || r.to < r.from) ||
		r.to < r.from && works(local.Weekday()-1) && local.Hour() < r.to
	switch {
	case date < r.start || date > r.end:
		return "not-employed"
	case !onDuty:
		return "off-duty"
	case math.Abs(p.Lat-r.homeLat)*111_195 < r.radiusM:
		return "at-home"
	}
	return "stored"
}

// put sets the rules, and gives the number of points that went.
func (r rules) put(c *clitest.Crumbs, rosterZone string) int64 {
	hours := fmt.Sprintf("%s-%s %02d:00-%02d:00", r.firstDay, (r.firstDay+3)%7, r.from, r.to)
	return setPolicy(c, "--group", "G", "--hours", hours, "--home-radius-m", fmt.Sprint(r.radiusM)).Removed.Points +
		load(c, fmt.Sprintf("E-1,T-1,G,%s,%s,%s,%v,8.6\n", rosterZone, r.start, r.end, r.homeLat)).Removed.Points
}

// The points lie in Germany. Their zone comes from the roster, from --timezone or from there.
func TestImportsInAnyOrderAndTighteningAgreeWithAModel(t *testing.T) {
	for seed, zones := range [][3]string{{"America/Chicago", "Asia/Tokyo", "America/Chicago"}, {"", "Asia/Tokyo", "Asia/Tokyo"}, {"", "", "Europe/Berlin"}} {
		t.Run(zones[2], func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 17))
			zone, _ := time.LoadLocation(zones[2])
			r := rules{zone, time.Weekday(random.IntN(7)), []int{7, 21, 9}[seed], []int{18, 6, 17}[seed], 50.1, 500, clitest.Ago(14), clitest.Ago(4)}
			strict, loose := migrated(clitest.External(t)), migrated(clitest.External(t))
			r.put(strict, zones[0])

			// No two points are within the move threshold, so only the rules drop any.
			var inputs [][]string
			kept, counts := map[string][]int64{}, map[string]int64{}
			for age := 3; age < 16; age++ {
				employee, date := []string{"E-1", "T-1"}[age%2], clitest.Ago(age)
				var phone, track []day.Point
				for i, step := range random.Perm(44) {
					p := day.Point{Time: date.Start(zone) + int64(i)*hour/2 - int64(min(i, random.IntN(2))), Lat: 50.1 + 0.002*float64(step), Lon: 8.6}
					if random.IntN(2) == 0 {
						phone = append(phone, p)
					} else {
						track = append(track, p)
					}
					if counts[r.why(date, p)]++; r.why(date, p) == "stored" {
						id := day.ID{Date: date, Employee: employee}.String()
						kept[id] = append(kept[id], p.Time)
					}
				}
				doc := document(employee, age, phone...)
				doc.ExpiresAt = date.Expiry(30, zone)
				for _, c := range []*clitest.Crumbs{strict, loose} {
					c.WriteJSON(fmt.Sprint("phones/", employee, "/", age, ".jsonl"), doc)
					c.WriteGPX(fmt.Sprint("tracks/", employee, "/", age, ".gpx"), track...)
				}
			}
			for _, folder := range []string{"phones", "tracks"} {
				args := []string{folder, "--employee-from-folder"}
				if zones[1] != "" {
					args = append(args, "--timezone", zones[1])
				}
				inputs = append(inputs, args)
			}
			load(loose, fmt.Sprintf("E-1,T-1,G,%s\n", zones[0]))
			got := map[string]int64{}
			for i, args := range inputs {
				for why, n := range strict.Import(0, args...).Points.Outcomes {
					got[why] += n
				}
				loose.Import(0, inputs[len(inputs)-1-i]...)
			}
			want(t, "counts", got, fmt.Sprint(counts))
			want(t, "points removed", r.put(loose, zones[0]), fmt.Sprint(counts["off-duty"]+counts["at-home"]+counts["not-employed"]))
			table := strict.Table()
			for _, c := range []*clitest.Crumbs{strict, loose} {
				want(t, "stored points", storedPoints(c), fmt.Sprint(kept))
				c.Expect(0, "verify")
				again := c.Import(0, inputs[0]...).Points.Outcomes
				want(t, "a repeated import", c.Import(0, inputs[0]...).Points.Outcomes, fmt.Sprint(again))
				if c.Import(0, inputs[1]...); !slices.Equal(c.Table(), table) {
					t.Errorf("the tables differ:\n%v\n%v", c.Table(), table)
				}
				c.Expect(0, "purge")
				c.Expect(0, "report")
			}
		})
	}
}

func TestAFixThatIsKeptOutDisplacesNoOther(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	setPolicy(c, "--hours", daytime)
	parked := []day.Point{at(2, 8*hour-1, 50.1), at(2, 8*hour, 50.1), at(2, 9*hour, 50.1)}
	got := c.Import(0, c.WriteGPX("a.gpx", parked...), "--employee", "E-1", "--timezone", "UTC")
	want(t, "points", got.Points.Outcomes, "map[below-threshold:1 off-duty:1 stored:1]")
	wantPoints(c, map[string][]day.Point{"E-1": {parked[1]}})
}

func TestHoursFollowTheClockWhenItChanges(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	c.Expect(0, "hold", "add", "--everyone", "--case", "old")
	setPolicy(c, "--hours", "Sat 22:00-02:30")
	// In Berlin, 02:00 to 03:00 came twice on this Sunday.
	var points []day.Point
	for i := range 8 {
		points = append(points, day.Point{Time: time.Date(2025, 10, 25, 23, 45+15*2*i, 0, 0, time.UTC).Unix(), Lat: 50 + float64(i)/100, Lon: 8.6})
	}
	c.Import(0, c.WriteGPX("a.gpx", points...), "--employee", "E-1")
	want(t, "stored", storedPoints(c), fmt.Sprintf("map[track:2025-10-26:E-1:[%d %d %d]]", points[0].Time, points[1].Time, points[3].Time))
	c.Expect(0, "verify")
}

func TestARuleThatTightensDuringAnImportApplies(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	c.WriteJSON("a.jsonl", document("E-1", 2, at(2, 2*hour, 50.1), at(2, 9*hour, 50.2)), document("E-1", 3, at(3, 2*hour, 50.1)))
	command := c.Command("import", "-", "--timezone", "UTC")
	var output bytes.Buffer
	command.Stdout = &output
	stdin, err := command.StdinPipe()
	if err = cmp.Or(err, command.Start()); err != nil {
		t.Fatal(err)
	}
	// A pipe holds far less than this, so the import has its rules once the write returns.
	content, unread := os.ReadFile(filepath.Join(c.Dir, "a.jsonl"))
	_, err = stdin.Write(append(content, bytes.Repeat([]byte("\n"), 256<<10)...))
	setPolicy(c, "--hours", daytime)
	if err = cmp.Or(unread, err, stdin.Close(), command.Wait()); err != nil {
		t.Fatal(err)
	}
	wantPoints(c, map[string][]day.Point{"E-1": {at(2, 9*hour, 50.2)}})
	if !regexp.MustCompile(`outside working hours +2`).Match(output.Bytes()) {
		t.Errorf("the points are not counted:\n%s", &output)
	}
}
