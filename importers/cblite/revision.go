package cblite

import (
	"encoding/binary"

	"crumbs/model/outcome"
)

// currentRevision takes the Fleece data out of a 2.x body, which is a list of
// revision records with the current one first. No data means an empty document.
func currentRevision(body []byte) (data []byte, deleted bool, fault *outcome.Fault) {
	const (
		flagsAt, idLengthAt, idAt = 6, 7, 8
		deletedFlag, hasDataFlag  = 0x01, 0x80
	)
	if len(body) == 0 {
		return nil, false, nil
	}
	if len(body) < idAt {
		return nil, false, errDamagedBody
	}
	size, sequenceAt := int64(binary.BigEndian.Uint32(body)), idAt+int64(body[idLengthAt])
	if size > int64(len(body)) || size <= sequenceAt {
		return nil, false, errDamagedBody
	}
	rest := body[sequenceAt:size]
	_, sequenceSize := binary.Uvarint(rest)
	if sequenceSize <= 0 {
		return nil, false, errDamagedBody
	}
	if body[flagsAt]&hasDataFlag != 0 {
		data = rest[sequenceSize:]
	}
	return data, body[flagsAt]&deletedFlag != 0, nil
}
