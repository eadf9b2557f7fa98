package export

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"crumbs/model/day"
	"crumbs/model/redact"
	"crumbs/pipeline/formats"
)

// Without this mark, Excel does not read a CSV file as UTF-8.
const byteOrderMark = "\ufeff"

func (p *Person) writeDays(to io.Writer, format formats.Format) error {
	days := format.NewWriter(to)
	for _, d := range p.Days {
		if err := days.Write(d.Row); err != nil {
			return err
		}
	}
	return days.Close()
}

func (p *Person) writeGPX(to io.Writer) error { return p.writeDays(to, formats.WholeGPX) }

func (p *Person) writeCSV(to io.Writer) error {
	_, err := io.WriteString(to, byteOrderMark)
	return cmp.Or(err, p.writeDays(to, formats.WholeCSV))
}

func (p *Person) writeReadings(to io.Writer) error {
	zone, lines := p.zone(), [][]string{{byteOrderMark + "local_time", "time_zone", "utc_time", "by", "what", "reason"}}
	for _, r := range p.Readings {
		lines = append(lines, []string{
			r.At.In(zone).Format(time.DateTime), zone.String(), r.At.UTC().Format(time.RFC3339), redact.Cell(r.By), r.What, redact.Cell(r.Reason),
		})
	}
	return csv.NewWriter(to).WriteAll(lines)
}

type dayJSON struct {
	Day      day.Date        `json:"day"`
	TimeZone string          `json:"timeZone"`
	Expired  bool            `json:"expired"`
	Erased   bool            `json:"erased"`
	Held     bool            `json:"held"`
	Document json.RawMessage `json:"document"`
	// OtherPoints are the GPX points that the document leaves out, in the form of its tracking.
	OtherPoints map[int64][2]float64 `json:"otherPoints"`
}

// writeJSON writes a day a line, so that no more than one is ever held as text.
func (p *Person) writeJSON(to io.Writer) error {
	head, err := json.MarshalIndent(p, "", "  ")
	if err != nil {
		return err
	}
	fmt.Fprintf(to, "{\"person\": %s,\n\"days\": [\n", head)
	for i, d := range p.Days {
		entry := dayJSON{d.ID.Date, d.Zone().String(), d.State.Expired, d.State.Erased, d.State.Held, d.AppendExport(nil), map[int64][2]float64{}}
		for _, point := range d.Every {
			if point.Hidden {
				entry.OtherPoints[point.Time] = [2]float64{point.Lat, point.Lon}
			}
		}
		if i > 0 {
			fmt.Fprint(to, ",")
		}
		if err := json.NewEncoder(to).Encode(entry); err != nil {
			return err
		}
	}
	_, err = io.WriteString(to, "]}\n")
	return err
}
