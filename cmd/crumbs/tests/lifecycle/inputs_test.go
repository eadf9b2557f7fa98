package lifecycle_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"time"
)

// export is a JSON Lines file. Each day has two points just after its midnight,
// so that today's are in the past whatever the hour.
func (s *site) export(parts ...part) (text []byte) {
	for _, p := range parts {
		at := p.date.start(s.zone).Unix()
		stamp := fmt.Sprintf(`{"dt":%d,"ver":"1.0","by":"%s"}`, at, p.day)
		text = fmt.Appendf(text, `{"_id":"track:%s","type":"tracking","employeeId":"%s","day":"%s","audit":{"cr":%s,"up":%[4]s},`+
			`"thresholdM":100,"capped":false,"expiresAt":%d,"tracking":{"%d":[50.1,8.6],"%d":[50.11,8.6]}}`+"\n",
			p.day, p.person, p.date, stamp, (p.date + phoneDays).start(s.zone).Unix(), at+30, at+90)
	}
	return text
}

// track gives a day the same points each time, in other bytes: a file that has failed
// before is dated by its first arrival, which the model does not follow.
func (s *site) track(d day) []byte {
	text := fmt.Appendf(nil, `<gpx version="1.1" creator="test %d"><trk><desc>%s</desc><trkseg>`, len(s.history), d)
	for i := range 2 {
		at := d.date.start(s.zone).Add(time.Duration(i+1) * time.Minute)
		text = fmt.Appendf(text, `<trkpt lat="50.1%d" lon="8.61"><time>%s</time></trkpt>`, i, at.UTC().Format(time.RFC3339))
	}
	return append(text, `</trkseg></trk></gpx>`...)
}

// someParts gives one to three days of each owner, as phones record them.
func (s *site) someParts(owners ...string) (parts []part) {
	for _, person := range owners {
		for range pick(s, 1, 1, 2, 3) {
			parts = append(parts, part{day: day{person, s.someDate()}})
		}
	}
	return parts
}

func (s *site) someDay() day { return day{pick(s, people...), s.someDate()} }

func (s *site) gzipped(content []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(content)
	s.must(err)
	s.must(w.Close())
	return packed.Bytes()
}

func (s *site) zipped(method uint16, content []byte) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	w, err := archive.CreateHeader(&zip.FileHeader{Name: "export.jsonl", Method: method})
	s.must(err)
	_, err = w.Write(content)
	s.must(err)
	s.must(archive.Close())
	return packed.Bytes()
}

// unpacked gives as much as can be read of a gzip or zip file, and any other file as it is.
func unpacked(content []byte) []byte {
	var r io.Reader
	if stream, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
		r = stream
	} else if archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content))); err == nil && len(archive.File) > 0 {
		r, _ = archive.File[0].Open()
	}
	if r == nil {
		return content
	}
	text, _ := io.ReadAll(r)
	return text
}
