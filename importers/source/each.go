package source

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"strings"

	"crumbs/importers/roster"
	"crumbs/importers/scratch"
	"crumbs/model/day"
	"crumbs/model/outcome"
)

// Each calls visit for each file of the input, archive members included; a
// phone database with its sidecars is one. progress, if not nil, is told of the
// bytes of in.Size as they are read.
//
// What is wrong with the input is an entry's Fault or an error of its Reader,
// never both. The error is visit's, the context's, or a failure of space.
func Each(ctx context.Context, in Input, space *scratch.Space, progress func(bytes int64), visit func(Entry) error) error {
	u := &unpacker{ctx: ctx, space: space, progress: progress, visit: visit, unreported: in.Size}
	shelf := u.newShelf()
	defer shelf.clear()
	if err := u.readInput(in, shelf); err != nil {
		return err
	}
	u.consume(u.unreported)
	return ctx.Err()
}

// unpacker is the state of one call of Each.
type unpacker struct {
	ctx        context.Context
	space      *scratch.Space
	progress   func(int64)
	visit      func(Entry) error
	size       int64 // of the file that is open
	unreported int64
	budget     budget
	delivered  int // entries that had something to read
}

// file is a file on disk or in an archive.
type file struct {
	name   string // as Entry.Name
	path   string // within its archive, and as unpacked so far
	folder string
	inside roster.Inside
	depth  int
	shelf  *shelf // where the databases among it and its siblings wait

	// disk is set for a regular file, and packing if this is the content of one.
	disk    *os.File
	packing kind
	// inPlace says that a database can be read where it lies.
	inPlace bool
}

func (f file) entry() Entry {
	return Entry{Name: f.name, Base: path.Base(f.path), Folder: f.folder, Inside: f.inside, Claimed: claimOf(f.path) != other && !isClutter(f.path)}
}

// member gives the file of that name in the archive f.
func (f file) member(name string, shelf *shelf) file {
	name = memberPath(name)
	m := file{name: f.name + "/" + name, path: name, folder: f.folder, inside: f.inside, depth: f.depth + 1, shelf: shelf}
	if first, rest, nested := strings.Cut(name, "/"); m.folder == "" && nested && !IsDatabaseFolder(first) {
		m.folder = first
		if second, _, deeper := strings.Cut(rest, "/"); deeper {
			m.inside = roster.Inside{Subfolder: second, NamesArchive: strings.HasPrefix(day.Fold(path.Base(f.name)), day.Fold(first)+".")}
		}
	}
	return m
}

func (u *unpacker) consume(n int64) {
	u.budget.consumed += n
	if n = min(n, u.unreported); n > 0 && u.progress != nil {
		u.progress(n)
	}
	u.unreported -= n
}

func (u *unpacker) emit(entry Entry) error {
	if err := u.ctx.Err(); err != nil {
		return err
	}
	if entry.Format != NotOurs {
		u.delivered++
	}
	return u.visit(entry)
}

// reject counts a failure against f, unless it has been counted.
func (u *unpacker) reject(f file, failed *failure) error {
	f.shelf.spoil(f)
	if failed.counted || failed.ends != nil {
		return nil
	}
	failed.counted = true
	entry := f.entry()
	entry.Fault = new(failed.fault)
	return u.emit(entry)
}

// breakOff counts the failure that ends the archive f. That is CutShort if
// members of it were read, which is if u.delivered has grown past before.
func (u *unpacker) breakOff(f file, failed *failure, before int) error {
	if u.delivered > before && !failed.counted && failed.ends == nil {
		failed.fault.Reason = outcome.CutShort
		failed.fault.Cause += ", so only some of its members were read"
	}
	return u.reject(f, failed)
}

func (u *unpacker) refuse(f file, fault outcome.Fault) error {
	return u.reject(f, &failure{fault: fault})
}

// skip accounts for a file whose content cannot be had: it is refused if its
// name says that it matters, and otherwise passed over.
func (u *unpacker) skip(f file, why outcome.Fault) error {
	if _, suffix := FamilyOf(f.path); f.entry().Claimed || suffix == walSuffix && !isClutter(f.path) {
		return u.refuse(f, why)
	}
	return u.emit(f.entry())
}

// read hands on a file by what its first bytes show.
func (u *unpacker) read(f file, content io.Reader, unpacked bool) error {
	source := &layer{unpacker: u, from: content, unpacked: unpacked}
	stream := buffers.Get().(*bufio.Reader)
	defer buffers.Put(stream)
	stream.Reset(source)
	head, err := stream.Peek(headBytes)
	what := kindOf(head, f.path)
	if err != nil && !errors.Is(err, io.EOF) && (what == other || len(head) == 0) {
		return u.reject(f, explain(err))
	}
	if what >= zipArchive && f.depth >= MaxDepth {
		return u.refuse(f, faultDeep)
	}
	entry := f.entry()
	switch what {
	case gpxText:
		entry.Format, entry.Reader = GPX, served{u, stream}
	case jsonText:
		entry.Format, entry.Reader = JSON, served{u, stream}
	case sqlite:
		return f.shelf.addDatabase(f, stream)
	case zipArchive:
		return u.readZip(f, stream)
	case tarArchive:
		return u.readTar(f, stream)
	case gzipStream, zstdStream:
		return u.readCompressed(f, stream, what)
	case other, sqliteLog:
		if _, suffix := sidecarOf(f.path); suffix != "" {
			return f.shelf.addSidecar(f, stream, what == sqliteLog)
		}
		if claim := claimOf(f.path); claim != other {
			return u.refuse(f, wrongFormat(claim, len(head) == 0))
		}
	}
	return u.emit(entry)
}

func (u *unpacker) readCompressed(f file, stream *bufio.Reader, method kind) error {
	content, release, err := decompress(stream, method)
	defer release()
	if err != nil {
		return u.reject(f, explain(err))
	}
	if f.packing != other {
		f.disk = nil
	}
	f.path, f.packing, f.inPlace = unpackedName(f.path), method, false
	f.depth++
	return u.read(f, content, true)
}
