package source

import (
	"archive/tar"
	"bufio"
	"io"
	"path"
)

// maxWaitingBytes of databases may wait for logs that may never come. Then it is
// worth a look through the whole archive to see which will.
const maxWaitingBytes = 64 << 20

const tarBlock, tarMagicAt = 512, 257

func isTar(head []byte) bool {
	return len(head) >= tarBlock && startsWith("ustar\x00", "ustar  \x00")(head[tarMagicAt:])
}

// isOldTar allows for a tar from before the magic, and for an empty one.
func isOldTar(head []byte) bool { return len(head) >= tarBlock && head[tarMagicAt] == 0 }

func (u *unpacker) readTar(f file, stream *bufio.Reader) error {
	databases := &databaseSet{unpacker: u}
	defer databases.clear()
	archive := newTarStream(stream)
	before, folder, lookedAhead := u.delivered, "", false
	for header := archive.next(); header != nil; header = archive.next() {
		m := f.member(header.Name, databases)
		if folder = path.Dir(m.path); header.Typeflag == tar.TypeDir {
			folder = path.Clean(m.path)
		}
		if !u.budget.spend(memberCost + int64(len(m.name))) {
			archive.fail(&failure{fault: faultBomb})
		} else if err := u.readTarMember(m, header, archive); err != nil {
			return err
		}
		if databases.held > maxWaitingBytes && f.ranges != nil && !lookedAhead {
			lookedAhead = true
			if err := databases.learnLogs(u.findLogs(f)); err != nil {
				return err
			}
		}
	}
	failed := archive.failed
	switch {
	case failed == nil:
		return databases.finish()
	case failed.checksum: // it covers every member, and does not say which is bad
		databases.clear()
		before = u.delivered
	case !archive.ended:
		databases.dropIncomplete(folder)
	}
	if err := databases.finish(); err != nil {
		return err
	}
	if failed.ends == archive {
		failed.ends = nil
	}
	return u.breakOff(f, failed, before)
}

func (u *unpacker) readTarMember(m file, header *tar.Header, content io.Reader) error {
	switch {
	case header.Typeflag == tar.TypeDir, header.Typeflag == tar.TypeXGlobalHeader:
		return nil
	case isClutter(m.path):
		return u.emit(m.entry())
	case isAttachment(m.path):
		return nil
	case header.Typeflag == tar.TypeLink, header.Typeflag == tar.TypeSymlink:
		return u.skip(m, faultLink)
	}
	// The holes of a sparse file unpack from nothing.
	sparse := header.Typeflag == tar.TypeGNUSparse || header.PAXRecords["GNU.sparse.major"]+header.PAXRecords["GNU.sparse.map"] != ""
	return u.read(m, content, sparse)
}

// findLogs reads a tar once more for the keys of its logs. It gives nil
// if it cannot get to the end.
func (u *unpacker) findLogs(f file) map[string]bool {
	lookAhead := &unpacker{ctx: u.ctx, stop: u.stop}
	var content io.Reader = metered{lookAhead, io.NewSectionReader(f.ranges, 0, f.ranges.Size())}
	if f.packing != nil {
		unpacked, release, err := f.packing.decompress(bufio.NewReader(content))
		defer release()
		if err != nil {
			return nil
		}
		content = unpacked
	}
	archive := newTarStream(bufio.NewReaderSize(&layer{unpacker: lookAhead, from: content, unpacked: true}, 256<<10))
	logs := map[string]bool{}
	for header := archive.next(); header != nil && lookAhead.budget.spend(memberCost+int64(len(header.Name))); header = archive.next() {
		if key, suffix := FamilyOf(memberPath(header.Name)); suffix == walSuffix {
			logs[key] = true
		}
	}
	if !archive.ended {
		return nil
	}
	return logs
}
