package day

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"crumbs/model/outcome"
)

// Fixes are kept in blocks, so that a trail of millions never has to be copied to grow.
const blockFixes = 1 << 12

// packedFix takes 24 bytes. Usable times fit in 32 bits until the year 2106.
type packedFix struct {
	lat, lon float64
	time     uint32
	track    uint32
}

func (f *packedFix) point() Point { return Point{int64(f.time), f.lat, f.lon} }

// Trail collects the usable fixes of one GPX file. Reset lets it be used again
// without allocating.
type Trail struct {
	blocks    []*[blockFixes]packedFix
	count     int
	perTrack  []int64
	unordered bool // some fix is older than the one before it
	latest    int64
	order     []uint32
}

// Reset empties the trail, and lets go of the memory that a huge file needed.
func (t *Trail) Reset() {
	const keptBlocks = 64
	if len(t.blocks) > keptBlocks {
		*t = Trail{}
	}
	t.count, t.perTrack, t.unordered, t.latest = 0, t.perTrack[:0], false, 0
}

// Len is the number of fixes added.
func (t *Trail) Len() int { return t.count }

// FixesPerTrack ends with the last track that has any. It is valid until the trail changes.
func (t *Trail) FixesPerTrack() []int64 { return t.perTrack }

// Add takes a fix that Settings.Unusable has passed.
func (t *Trail) Add(fix *Fix) {
	if t.count == len(t.blocks)*blockFixes {
		t.blocks = append(t.blocks, new([blockFixes]packedFix))
	}
	for len(t.perTrack) <= fix.Track {
		t.perTrack = append(t.perTrack, 0)
	}
	*t.at(uint32(t.count)) = packedFix{fix.Lat, fix.Lon, uint32(fix.Time), uint32(fix.Track)}
	t.count++
	t.perTrack[fix.Track]++
	t.unordered, t.latest = t.unordered || fix.Time < t.latest, fix.Time
}

func (t *Trail) at(i uint32) *packedFix { return &t.blocks[i/blockFixes][i%blockFixes] }

// Replay dates the fixes, plays each day through the phone's rule, and hands
// over a part a day with the count of the fixes that it left out. owners gives
// the employee of each track; the fixes of a track without one are skipped. A part
// has no point if the rules of collection keep out all of its day.
func (s *Settings) Replay(t *Trail, owners []string, each func(*Part, *outcome.Counts) error) error {
	days := map[ID]*datedFixes{}
	for employee, fixes := range t.byOwner(owners) {
		own, err := s.of(employee)
		if err == nil {
			err = own.date(t, employee, fixes, days)
		}
		if err != nil {
			return err
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(days), compareIDs) {
		dated := days[id]
		part := &Part{ID: id, thresholdM: s.ThresholdM}
		part.ExpiresAt, part.Basis = dated.settings.expiryIn(id, dated.zone)
		part.gpx = t.record(dated.runs, s.ThresholdM, &dated.dropped)
		if err := each(part, &dated.dropped); err != nil {
			return err
		}
	}
	return nil
}

func compareIDs(a, b ID) int {
	return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.Employee, b.Employee))
}

// record is the rule by which a phone stores a day's fixes.
func (t *Trail) record(runs [][]uint32, thresholdM float64, dropped *outcome.Counts) (stored []Point) {
	var last anchor
	for _, run := range runs {
		for _, i := range run {
			switch fix, n := t.at(i).point(), len(stored); {
			case n == MaxPoints:
				dropped[outcome.OverCap]++
			case n > 0 && fix.Time == last.Time:
				stored[n-1], last = fix.withoutNegativeZero(), anchorAt(fix)
				dropped[outcome.SameSecond]++
			case n == 0 || last.leftFor(fix, thresholdM):
				stored, last = append(stored, fix.withoutNegativeZero()), anchorAt(fix)
			default:
				dropped[outcome.BelowThreshold]++
			}
		}
	}
	return stored
}

// byOwner lists the indexes of each employee's fixes, in time order.
func (t *Trail) byOwner(owners []string) map[string][]uint32 {
	numbers, numberOfTrack := map[string]int{}, make([]int, len(owners))
	for track, employee := range owners {
		if _, known := numbers[employee]; !known {
			numbers[employee] = len(numbers)
		}
		numberOfTrack[track] = numbers[employee]
	}
	sizes := make([]int, len(numbers))
	for track, fixes := range t.perTrack {
		sizes[numberOfTrack[track]] += int(fixes)
	}
	t.order = slices.Grow(t.order[:0], t.count)
	lists, free := make([][]uint32, len(sizes)), t.order[:t.count]
	for n, size := range sizes {
		lists[n], free = free[:0:size], free[size:]
	}
	for i := range uint32(t.count) {
		n := numberOfTrack[t.at(i).track]
		lists[n] = append(lists[n], i)
	}
	delete(numbers, "")
	fixesOf := make(map[string][]uint32, len(numbers))
	for employee, n := range numbers {
		if t.unordered {
			// The order in the file breaks ties, which spares a stable sort.
			slices.SortFunc(lists[n], func(a, b uint32) int {
				return cmp.Compare(uint64(t.at(a).time)<<32|uint64(a), uint64(t.at(b).time)<<32|uint64(b))
			})
		}
		fixesOf[employee] = lists[n]
	}
	return fixesOf
}

// datedFixes are the fixes of one day, in time order. They come in several runs
// where some are kept out, or a trail crosses a zone's border around midnight.
type datedFixes struct {
	settings *Settings      // the employee's
	zone     *time.Location // of the first
	runs     [][]uint32
	dropped  outcome.Counts
}

// date adds one employee's fixes, which are in time order, to their days. The rules
// of collection apply here, so that a fix which they keep out displaces no other.
func (s *Settings) date(t *Trail, employee string, fixes []uint32, days map[ID]*datedFixes) error {
	zones, sieve := s.zonesAlong(employee, len(fixes), func(i int) Point { return t.at(fixes[i]).point() }), s.sieve(employee)
	var (
		clock      wallClock
		date       Date
		dated      *datedFixes
		restricted bool
		run        *[]uint32
	)
	for i, index := range fixes {
		fix := t.at(index).point()
		zone, err := zones.of(i, fix)
		if err != nil {
			return err
		}
		if next := Date(clock.shows(fix.Time, zone) / secondsPerDay); dated == nil || next != date {
			date, restricted, run = next, s.limits.Restrict(next), nil
			if dated = days[ID{date, employee}]; dated == nil {
				dated = &datedFixes{settings: s, zone: zone}
				days[ID{date, employee}] = dated
			}
		}
		if restricted {
			if why, err := sieve.judge(date, fix); err != nil {
				return err
			} else if why != outcome.None {
				dated.dropped[why]++
				run = nil
				continue
			}
		}
		if run == nil {
			if dated.runs == nil {
				dated.zone = zone
			}
			dated.runs = append(dated.runs, fixes[i:i])
			run = &dated.runs[len(dated.runs)-1]
		}
		*run = (*run)[:len(*run)+1]
	}
	return nil
}

// wallClock remembers a zone's offset for as long as it holds, since looking it up is slow.
type wallClock struct {
	zone        *time.Location
	from, until int64
	offset      int
}

// shows gives the local time, in seconds since 1970.
func (c *wallClock) shows(second int64, zone *time.Location) int64 {
	if zone != c.zone || second < c.from || second >= c.until {
		t := time.Unix(second, 0).In(zone)
		_, c.offset = t.Zone()
		c.zone, c.from, c.until = zone, second, math.MaxInt64
		if _, end := t.ZoneBounds(); !end.IsZero() {
			c.until = end.Unix()
		}
	}
	return second + int64(c.offset)
}
