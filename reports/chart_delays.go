package reports

import (
	"fmt"
	"strings"
)

const (
	delayHeight = 150
	// One long outage must not flatten all other bars, so the axis ends at this
	// many grace periods.
	mostGraces = 3
)

// delayChart is the chart of waits. Its paths measure x in dates and y in pixels, and the page
// stretches them to its width.
type delayChart struct {
	Dates, Height               int
	Typical, Worst, Late, Grace string
	Levels, Ticks               []tick
	Cut                         bool // some bar runs off the top
	Summary                     string
}

func drawDelays(calendar []Date) *delayChart {
	var grace, worst, lateDates int64
	for _, d := range calendar {
		grace = max(grace, d.GraceSeconds)
		if d.Wait != nil {
			worst = max(worst, d.Wait.WorstSeconds)
		}
		if d.Late {
			lateDates++
		}
	}
	if len(calendar) == 0 {
		return nil
	}
	step, top := delayAxis(max(grace+grace/10, min(worst, mostGraces*grace), 1))
	y := func(seconds int64) int { return delayHeight - int(min(seconds, top)*delayHeight/top) }
	c := &delayChart{
		Dates: len(calendar), Height: delayHeight, Cut: worst > top, Ticks: dateTicks(calendar),
		Summary: fmt.Sprintf("The wait from expiry to destruction, date by date. The longest was %s. Days were destroyed late on %s.",
			duration(worst), counted(lateDates, "date|dates")),
	}
	for level := int64(0); level <= top; level += step {
		c.Levels = append(c.Levels, tick{Y: y(level), Label: either(level == 0, "0", levelLabel(level, step))})
	}

	// Bars are parted where there is room, and a late one is never too thin to see.
	width := 1.0
	if len(calendar) <= 100 {
		width = min(0.8, float64(len(calendar))/15)
	}
	var typical, longest, late, limit strings.Builder
	for i, d := range calendar {
		bar := func(path *strings.Builder, width float64, seconds int64) {
			fmt.Fprintf(path, "M%.2f %dV%dh%.2fV%dz", float64(i)+(1-width)/2, delayHeight, min(y(seconds), delayHeight-2), width, delayHeight)
		}
		switch {
		case d.Wait == nil:
		case d.Late:
			bar(&late, max(width, float64(len(calendar))/150), d.Wait.WorstSeconds)
		default:
			bar(&longest, width, d.Wait.WorstSeconds)
			bar(&typical, width, d.Wait.TypicalSeconds)
		}
		if i == 0 || d.GraceSeconds != calendar[i-1].GraceSeconds {
			fmt.Fprintf(&limit, either(i == 0, "M%d %d", "H%dV%d"), i, y(d.GraceSeconds))
		}
	}
	c.Typical, c.Worst, c.Late, c.Grace = typical.String(), longest.String(), late.String(), fmt.Sprintf("%sH%d", &limit, len(calendar))
	return c
}

// delayAxis picks a round step that reaches the seconds in five steps or fewer.
func delayAxis(seconds int64) (step, top int64) {
	const most = 5
	for _, step = range []int64{1, 10, minute, 10 * minute, hour, 2 * hour, 6 * hour, 12 * hour, oneDay, 2 * oneDay, 7 * oneDay, 30 * oneDay} {
		if most*step >= seconds {
			break
		}
	}
	return step, min((seconds-1)/step+1, most) * step
}

// levelLabel gives all levels of an axis the same unit.
func levelLabel(level, step int64) string {
	switch {
	case step >= oneDay:
		return counted(level/oneDay, "day|days")
	case step >= hour:
		return number(level/hour) + " h"
	}
	return duration(level)
}

func dateTicks(calendar []Date) []tick {
	last := len(calendar) - 1
	if last == 0 {
		return []tick{{X: 50, Label: date(calendar[0].Date), Anchor: "middle"}}
	}
	ticks := []tick{{Label: date(calendar[0].Date), Anchor: "start"}, {X: 100, Label: date(calendar[last].Date), Anchor: "end"}}
	if middle := last / 2; last >= 10 {
		ticks = append(ticks, tick{X: 100 * (percent(middle) + 0.5) / percent(len(calendar)), Label: date(calendar[middle].Date), Anchor: "middle"})
	}
	return ticks
}
