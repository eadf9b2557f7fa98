package formats

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"time"

	"crumbs/model/day"
	"crumbs/model/redact"
)

const csvHead = "employee,day,local_time,time_zone,utc_time,latitude,longitude,source,in_document\n"

func csvLines(row *day.Row, hiddenToo bool) ([]byte, error) {
	points, err := row.AllPoints()
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	lines, zone, employee, date := csv.NewWriter(&text), row.Zone(), redact.Cell(row.ID.Employee), row.ID.Date.String()
	for _, p := range points {
		source := "phone"
		if p.FromGPX {
			source = "gpx"
		}
		if hiddenToo || !p.Hidden {
			_ = lines.Write([]string{ // an error shows at the end
				employee, date, time.Unix(p.Time, 0).In(zone).Format(time.DateTime), zone.String(), timeText(p.Point),
				decimal(p.Lat), decimal(p.Lon), source, strconv.FormatBool(!p.Hidden),
			})
		}
	}
	lines.Flush()
	return text.Bytes(), lines.Error()
}
