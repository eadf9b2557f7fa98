package cblite

import (
	"strconv"

	"crumbs/importers"
	"crumbs/importers/cblite/fleece"
	"crumbs/model/day"
	"crumbs/model/phones"
)

// noteDay adds a live row to what the file shows of the phone's own purging. It
// gives nil for a row that is no day.
func (r *reader) noteDay(row row) *phones.Day {
	id, ok := day.ParseID(row.key)
	if !ok || day.CheckEmployee(id.Employee) != nil {
		return nil
	}
	r.phone.Days = append(r.phone.Days, phones.Day{ID: id, PurgeAt: row.purgeAt})
	return &r.phone.Days[len(r.phone.Days)-1]
}

// times gives a document's expiresAt and audit.up.dt, or 0, without decoding its points.
func (dd *documentDecoder) times(data []byte) (expiresAt, writtenAt int64) {
	if len(data) == 0 {
		return 0, 0
	}
	d := fleece.NewDecoder(data, dd.keys, importers.MaxDocumentBytes)
	root := d.Root()
	return dd.seconds(d, root, "expiresAt"), dd.seconds(d, root, "audit", "up", "dt")
}

// seconds follows the path to a time, and gives 0 if there is none.
func (dd *documentDecoder) seconds(d *fleece.Decoder, value fleece.Value, path ...string) int64 {
	const tooLarge = 1 << 40
	if len(path) == 0 {
		dd.json = d.AppendJSON(dd.json[:0], value)
		if n, err := strconv.ParseFloat(string(dd.json), 64); err == nil && n > 0 && n < tooLarge {
			return int64(n)
		}
	} else if value.IsDict() {
		for name, member := range d.Entries(value) {
			if string(name) == path[0] {
				return dd.seconds(d, member, path[1:]...)
			}
		}
	}
	return 0
}
