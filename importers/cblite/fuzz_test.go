package cblite

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"testing"

	"crumbs/importers/cblite/fleece"
	"crumbs/model/outcome"
)

func FuzzDocument(f *testing.F) {
	var encoder fleece.Encoder
	for points := range 3 {
		doc := inventedDay(0, points)
		f.Add(bytes.Clone(encodeDay(&encoder, &doc)))
	}
	keys, err := fleece.ParseSharedKeys(encoder.FinishKeys())
	check(f, err)
	f.Fuzz(func(t *testing.T, data []byte) {
		decoder := documentDecoder{keys: keys}
		doc, fault := decoder.decode("id", data)
		if fault != nil {
			return
		}
		if len(doc.Points)+doc.Malformed > len(data) {
			t.Errorf("%d points from %d bytes", len(doc.Points)+doc.Malformed, len(data))
		}
		for _, field := range doc.Fields {
			if !json.Valid(field.Value) {
				t.Errorf("not JSON: %q", field.Value)
			}
		}
	})
}

func FuzzRevisionRecord(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x0D\xFF\xFF\x82\x02\x01\xAA\x05\x70\x00\x00\x00\x00\x00"))
	f.Add([]byte("\x00\x00\x00\x0B\xFF\xFF\x03\x02\x01\xAA\x05"))
	f.Fuzz(func(t *testing.T, body []byte) {
		data, deleted, fault := currentRevision(body)
		if !bytes.Contains(body, data) || (fault != nil && (deleted || data != nil)) {
			t.Errorf("got %x, %v, %v", data, deleted, fault)
		}
	})
}

// FuzzDatabase writes a patch over a sound file.
func FuzzDatabase(f *testing.F) {
	path := phone(f, 3, 200, 3, 50, 50, 50)
	whole := contentOf(f, path)
	for page := range len(whole) / testPageSize {
		f.Add(uint32(page*testPageSize), []byte{5, 0, 0, 0, 1})
	}
	f.Fuzz(func(t *testing.T, at uint32, patch []byte) {
		damaged := bytes.Clone(whole)
		copy(damaged[int(at)%len(whole):], patch)
		check(t, os.WriteFile(path, damaged, 0o600))
		err := newRecorder(t).read(path)
		if _, isFault := errors.AsType[*outcome.Fault](err); err != nil && !isFault {
			t.Error(err)
		}
	})
}
