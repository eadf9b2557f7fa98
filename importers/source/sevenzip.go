package source

import (
	"bufio"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/bodgit/sevenzip"
)

func (u *unpacker) read7z(f file, stream *bufio.Reader) error {
	return u.withRanges(f, stream, u.read7zAt)
}

func (u *unpacker) read7zAt(f file, content io.ReaderAt, size int64) error {
	members, err := list7z(content, size)
	if err != nil {
		return u.reject(f, explain(err))
	}
	if isFollowedBy7z(content) {
		if err := u.refuse(f, faultJoined); err != nil {
			return err
		}
	} else if len(members) == 0 {
		return u.emit(f.entry())
	}
	databases := &databaseSet{unpacker: u, logs: map[string]bool{}}
	defer databases.clear()
	var unpacked float64 // a sum that cannot overflow
	for _, member := range members {
		unpacked += float64(member.UncompressedSize)
		if key, suffix := FamilyOf(memberPath(member.Name)); suffix == walSuffix {
			databases.logs[key] = true
		}
	}
	if unpacked > MaxUnpackedBytes+MaxRatio*float64(size) {
		return u.refuse(f, faultBomb)
	}
	before := u.delivered
	for i, member := range members {
		m := f.member(member.Name, databases)
		if !u.budget.spend(memberCost + int64(len(m.name))) {
			return u.breakOff(f, &failure{fault: faultBomb}, before)
		}
		failed, err := u.read7zMember(m, member)
		if err != nil {
			return err
		} else if failed != nil && (!failed.counted || i < len(members)-1) {
			// Members are packed as one stream, so those after a failure are lost too.
			return u.breakOff(f, &failure{fault: failed.fault}, before)
		}
	}
	return databases.finish()
}

// read7zMember gives a failure if the members after this one cannot be had.
func (u *unpacker) read7zMember(m file, member *sevenzip.File) (failed *failure, err error) {
	if member.Mode().IsDir() {
		return nil, nil
	}
	opened := &member7z{file: member, left: int64(member.UncompressedSize)}
	defer opened.close()
	content := &layer{unpacker: u, from: opened, unpacked: true}
	switch {
	case isClutter(m.path):
		err = u.emit(m.entry())
	case isAttachment(m.path):
	case member.Mode()&fs.ModeSymlink != 0:
		err = u.skip(m, faultLink)
	default:
		err = u.read(m, content, false)
	}
	if err != nil {
		return nil, err
	}
	// What nobody read is unpacked all the same, and counts against the limit.
	if _, err := io.Copy(io.Discard, content); err != nil {
		return explain(err), u.ctx.Err()
	}
	return nil, nil
}

func list7z(content io.ReaderAt, size int64) (members []*sevenzip.File, err error) {
	defer damagedOnPanic(&err)
	if empty, err := check7zHeader(content, size); empty || err != nil {
		return nil, err
	}
	archive, err := sevenzip.NewReader(content, size)
	if err != nil {
		return nil, err
	}
	return archive.File, nil
}

// damagedOnPanic is for calls of the 7z library, which trusts the indexes in a header.
func damagedOnPanic(err *error) {
	if recover() != nil {
		*err = &faultDamaged
	}
}

// member7z checks a member's length and checksum, which the library does not.
type member7z struct {
	file    *sevenzip.File
	content io.ReadCloser // nil before the first read
	left    int64
	sum     uint32
}

func (m *member7z) Read(p []byte) (n int, err error) {
	defer damagedOnPanic(&err)
	if m.content == nil {
		if m.content, err = m.file.Open(); err != nil {
			return 0, err
		}
	}
	n, err = m.content.Read(p)
	m.left, m.sum = m.left-int64(n), crc32.Update(m.sum, crc32.IEEETable, p[:n])
	switch {
	case m.left == 0 && m.file.CRC32 != 0 && m.sum != m.file.CRC32:
		return 0, &faultChecksum
	case m.left != 0 && errors.Is(err, io.EOF):
		return n, &faultDamaged
	}
	return n, err
}

func (m *member7z) close() {
	if m.content != nil {
		_ = m.content.Close() // it was only read
	}
}
