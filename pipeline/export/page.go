package export

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"iter"
	"math"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"crumbs/model/day"
	"crumbs/model/redact"
)

const (
	clockLayout = "15:04"
	dateLayout  = "2\u00a0Jan\u00a02006"
)

var (
	//go:embed page.html.tmpl
	pageSource string
	//go:embed case.html.tmpl
	caseSource string
	//go:embed page.css
	pageStyle template.CSS
)

// Parsed on first use, so that other commands do not pay for it.
var pages = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":    func() template.CSS { return pageStyle },
		"number":   func(n int) string { return humanize.Comma(int64(n)) },
		"counted":  counted,
		"distance": distance,
		"date":     func(d day.Date) string { return d.UTC().Format(dateLayout) },
		"moment":   moment,
		"text":     func(s string) string { return string(redact.Escape([]byte(s))) },
	}).Parse(pageSource + caseSource))
})

func counted(n int, noun string) string {
	return humanize.Comma(int64(n)) + "\u00a0" + english.PluralWord(n, noun, "")
}

func distance(metres float64) string {
	switch {
	case metres < 995:
		return fmt.Sprintf("%.0f\u00a0m", math.Round(metres/10)*10)
	case metres < 9950:
		return fmt.Sprintf("%g\u00a0km", math.Round(metres/100)/10)
	}
	return humanize.Comma(int64(math.Round(metres/1000))) + "\u00a0km"
}

func moment(t time.Time, zone *time.Location) string {
	return t.In(zone).Format(dateLayout + ", " + clockLayout)
}

// personPage is what the page's template gets.
type personPage struct {
	*About
	*Person
	Zone                   *time.Location
	Points, Held, HeldPast int
	FirstDay, LastDay      day.Date
	LastExpiry             time.Time // of the days that no hold keeps
	HasReasons             bool
}

func writePage(to io.Writer, about *About, p *Person) error {
	page := personPage{About: about, Person: p, Zone: p.zone(), Points: p.points()}
	for i, d := range p.Days {
		if page.LastDay = d.ID.Date; i == 0 {
			page.FirstDay = d.ID.Date
		}
		expiry := time.Unix(d.ExpiresAt, 0)
		switch {
		case d.State.Expired || d.State.Erased:
			page.Held, page.HeldPast = page.Held+1, page.HeldPast+1
		case d.State.Held:
			page.Held++
		case expiry.After(page.LastExpiry):
			page.LastExpiry = expiry
		}
	}
	for _, reading := range p.Readings {
		page.HasReasons = page.HasReasons || reading.Reason != ""
	}
	return pages().ExecuteTemplate(to, "person", &page)
}

// dayCard is one day on the page.
type dayCard struct {
	Day
	Title, From, To string
	// Where is set if the day's zone is not the page's.
	Where       *time.Location
	Expires     string
	First, Last string // positions
	Phone, GPX  int
	Route       *route
}

// Cards draws each day only when the template gets to it.
func (p *personPage) Cards() iter.Seq[dayCard] {
	return func(yield func(dayCard) bool) {
		for _, d := range p.Days {
			if !yield(p.card(d)) {
				return
			}
		}
	}
}

func (p *personPage) card(d Day) dayCard {
	zone := p.Zone
	if len(d.Every) > 0 {
		zone = d.Zone()
	}
	card := dayCard{Day: d, Title: d.ID.Date.UTC().Format("Monday 2 January 2006"), Expires: moment(time.Unix(d.ExpiresAt, 0), zone)}
	if zone.String() != p.Zone.String() {
		card.Where = zone
	}
	points := make([]day.Point, len(d.Every))
	for i, point := range d.Every {
		if points[i] = point.Point; point.FromGPX {
			card.GPX++
		} else {
			card.Phone++
		}
	}
	if card.Route = drawRoute(points, zone); card.Route != nil {
		first, last := points[0], points[len(points)-1]
		card.From, card.To = time.Unix(first.Time, 0).In(zone).Format(clockLayout), time.Unix(last.Time, 0).In(zone).Format(clockLayout)
		card.First, card.Last = position(first), position(last)
	}
	return card
}

// position is in the form that maps take in their search box.
func position(p day.Point) string { return fmt.Sprintf("%.4f,\u00a0%.4f", p.Lat, p.Lon) }

// listedPerson is a line on a case's page.
type listedPerson struct {
	Employee, Folder     string
	Days, Points, Edited int
	FirstDay, LastDay    day.Date
}

func listPerson(p *Person, folder string) listedPerson {
	listed := listedPerson{Employee: p.Employee, Folder: folder, Days: len(p.Days), Points: p.points(), Edited: len(p.Edited)}
	if len(p.Days) > 0 {
		listed.FirstDay, listed.LastDay = p.Days[0].ID.Date, p.Days[len(p.Days)-1].ID.Date
	}
	return listed
}

func writeCasePage(to io.Writer, about *About, c *Case, people []listedPerson) error {
	page := struct {
		*About
		Of     *Case
		Zone   *time.Location
		People []listedPerson
		Total  listedPerson
	}{About: about, Of: c, Zone: time.UTC, People: people}
	for _, p := range people {
		page.Total.Days, page.Total.Points, page.Total.Edited = page.Total.Days+p.Days, page.Total.Points+p.Points, page.Total.Edited+p.Edited
	}
	return pages().ExecuteTemplate(to, "case", page)
}
