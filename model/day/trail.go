package day

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"crumbs/model/outcome"
)

// Fixes lie in blocks, so that a trail of millions never has to be copied to grow.
const blockFixes = 1 << 12

// packedFix takes 24 bytes. Usable times fit in 32 bits until the year 2106.
type packedFix struct {
	lat, lon float64
	time     uint32
	group    uint32 // its track at first, its day once dated
}

func (f *packedFix) point() Point { return Point{int64(f.time), f.lat, f.lon} }

// Trail collects the usable fixes of one GPX file. Reset lets it be used again
// without allocating.
type Trail struct {
	blocks []*[blockFixes]packedFix
	count  int
	order  []uint32
}

// Reset empties the trail, and lets go of the memory that a huge file needed.
func (t *Trail) Reset() {
	const keptBlocks = 64
	if len(t.blocks) > keptBlocks {
		*t = Trail{}
	}
	t.count = 0
}

// Len is the number of fixes added.
func (t *Trail) Len() int { return t.count }

// Add takes a fix that Settings.Unusable has passed.
func (t *Trail) Add(fix Fix) {
	if t.count == len(t.blocks)*blockFixes {
		t.blocks = append(t.blocks, new([blockFixes]packedFix))
	}
	*t.at(uint32(t.count)) = packedFix{fix.Lat, fix.Lon, uint32(fix.Time), uint32(fix.Track)}
	t.count++
}

func (t *Trail) at(i uint32) *packedFix { return &t.blocks[i/blockFixes][i%blockFixes] }

// Replay dates the fixes, plays each day through the phone's rule, and hands
// over a part a day with the count of the fixes that it left out. owners gives
// the employee of each track. The trail is used up.
func (s *Settings) Replay(t *Trail, owners []string, each func(*Part, *outcome.Counts) error) error {
	days, sizes, err := s.date(t, owners)
	if err != nil {
		return err
	}
	fixesOf := t.byGroup(sizes)
	for _, id := range slices.SortedFunc(maps.Keys(days), compareIDs) {
		fixes := fixesOf[days[id]]
		// Places in the file break ties, which spares a stable sort.
		slices.SortFunc(fixes, func(a, b uint32) int {
			return cmp.Compare(uint64(t.at(a).time)<<32|uint64(a), uint64(t.at(b).time)<<32|uint64(b))
		})
		first := t.at(fixes[0]).point()
		zone, err := s.zoneOf(id.Employee, &first)
		if err != nil {
			return err
		}
		var dropped outcome.Counts
		part := &Part{ID: id, thresholdM: s.ThresholdM, ExpiresAt: id.Date.Expiry(s.RetentionDays, zone)}
		part.gpx = t.record(fixes, s.ThresholdM, &dropped)
		if err := each(part, &dropped); err != nil {
			return err
		}
	}
	return nil
}

func compareIDs(a, b ID) int {
	return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.Employee, b.Employee))
}

// record is the rule by which a phone stores a day's fixes.
func (t *Trail) record(fixes []uint32, thresholdM float64, dropped *outcome.Counts) (stored []Point) {
	var last anchor
	for _, i := range fixes {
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
	return stored
}

// date numbers the days of the trail, marks each fix with its day's number, and
// counts the fixes of each day.
func (s *Settings) date(t *Trail, owners []string) (days map[ID]uint32, sizes []int, err error) {
	ownZones := make([]*time.Location, len(owners))
	for track, employee := range owners {
		ownZones[track] = s.Zones.Of(employee)
	}
	days = map[ID]uint32{}
	var (
		clock  wallClock
		last   ID
		number uint32
	)
	for i := range uint32(t.count) {
		fix := t.at(i)
		zone := ownZones[fix.group]
		if zone == nil {
			if zone, err = s.Zones.At(fix.lat, fix.lon); err != nil {
				return nil, nil, err
			}
		}
		if id := (ID{clock.dateOf(int64(fix.time), zone), owners[fix.group]}); id != last {
			var known bool
			if number, known = days[id]; !known {
				number = uint32(len(sizes))
				days[id], sizes = number, append(sizes, 0)
			}
			last = id
		}
		fix.group = number
		sizes[number]++
	}
	return days, sizes, nil
}

// byGroup lists the places of each day's fixes, in file order.
func (t *Trail) byGroup(sizes []int) [][]uint32 {
	t.order = slices.Grow(t.order[:0], t.count)
	groups, free := make([][]uint32, len(sizes)), t.order[:t.count]
	for g, size := range sizes {
		groups[g], free = free[:0:size], free[size:]
	}
	for i := range uint32(t.count) {
		g := t.at(i).group
		groups[g] = append(groups[g], i)
	}
	return groups
}

// wallClock remembers a zone's offset for a minute, since clocks change only
// on the minute and looking it up is slow.
type wallClock struct {
	zone   *time.Location
	minute int64
	offset int
}

func (c *wallClock) dateOf(second int64, zone *time.Location) Date {
	if minute := second / 60; zone != c.zone || minute != c.minute {
		c.zone, c.minute = zone, minute
		_, c.offset = time.Unix(second, 0).In(zone).Zone()
	}
	return Date((second + int64(c.offset)) / secondsPerDay)
}
