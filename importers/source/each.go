package source

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"crumbs/importers/remote"
	"crumbs/importers/roster"
	"crumbs/importers/scratch"
	"crumbs/model/day"
	"crumbs/model/outcome"
)

// Each calls visit for each file of the input, archive members included; a
// phone database with its sidecars is one. progress, if not nil, is told of the
// input's Bytes as they are read.
//
// What is wrong with the input is an entry's Fault or an error of its Reader,
// never both. The error is visit's, the context's, a failure of space, or a
// *remote.Error if the input's server cannot be used.
func Each(ctx context.Context, in Input, space *scratch.Space, progress func(bytes int64), visit func(Entry) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	u := &unpacker{ctx: ctx, stop: stop, space: space, progress: progress, visit: visit, unreported: in.Bytes()}
	err := u.readInput(in)
	if outage, ok := errors.AsType[*remote.Error](context.Cause(ctx)); ok {
		return outage
	}
	return err
}

// stopAtOutage keeps a server that is down from passing for a damaged file.
func (u *unpacker) stopAtOutage(err error) {
	if outage, ok := errors.AsType[*remote.Error](err); ok {
		u.stop(outage)
	}
}

func (u *unpacker) readInput(in Input) error {
	databases := &databaseSet{unpacker: u}
	defer databases.clear()
	for i, name := range in.Names() {
		f := file{name: name, path: name, folder: in.Folder, inside: in.Inside, found: in.Below, databases: databases}
		if i == 0 {
			f.name = in.Path
		} else if databases.settled(f) {
			continue
		}
		if err := u.open(in, f); err != nil {
			return err
		}
	}
	if err := databases.finish(); err != nil {
		return err
	}
	u.consume(u.unreported)
	return u.ctx.Err()
}

// open reads one of the input's own files.
func (u *unpacker) open(in Input, f file) error {
	if isClutter(f.path) {
		return u.emit(f.entry())
	}
	opened, err := in.Open(u.ctx, f.path)
	u.stopAtOutage(err)
	if errors.Is(err, &faultSpecial) {
		return u.skip(f, faultSpecial)
	} else if err != nil {
		return u.reject(f, explain(err))
	}
	defer opened.Close()
	if in.Share.Of > 0 && (opened.Ranges == nil || opened.Ranges.Size() != in.Size) {
		return u.refuse(f, faultReplaced)
	}
	if opened.format != nil {
		entry := f.entry()
		entry.Format, entry.Reader = opened.format, opened
		return u.emit(entry)
	}
	// SQLite finds a log only under its own name, and not packed.
	f.inPlace = opened.OnDisk && f.name == in.Path && !slices.ContainsFunc(in.Files, func(name string) bool {
		_, suffix := FamilyOf(name)
		return suffix == walSuffix && name != f.path+walSuffix
	})
	f.ranges, f.share = opened.Ranges, in.Share
	return u.read(f, metered{u, opened}, false)
}

// unpacker is the state of one call of Each.
type unpacker struct {
	ctx        context.Context
	stop       context.CancelCauseFunc
	space      *scratch.Space
	progress   func(int64)
	visit      func(Entry) error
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
	found  bool
	depth  int
	// databases is where the databases among it and its siblings wait for their logs.
	databases *databaseSet

	format    *Format
	positions *outcome.Fault    // as Entry.Otherwise
	ranges    *io.SectionReader // set for an input's own file, unless that is a pipe
	packing   *Format           // set if this is the decompressed content of ranges
	share     Share             // of its members, if it is an input's own file
	inPlace   bool              // a database can be read where it lies
}

func (f file) entry() Entry {
	return Entry{
		Name: f.name, Base: path.Base(f.path), Folder: f.folder, Inside: f.inside,
		Claimed: formatByName(f.path) != nil && !isClutter(f.path), Found: f.found, Otherwise: f.positions,
	}
}

// member gives the file of that name in the archive f.
func (f file) member(name string, databases *databaseSet) file {
	name = memberPath(name)
	m := file{name: f.name + "/" + name, path: name, folder: f.folder, inside: f.inside, found: true, depth: f.depth + 1, databases: databases}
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
	if entry.Format != nil {
		u.delivered++
	}
	entry.space = u.space
	return u.visit(entry)
}

// reject counts a failure against f, unless it has been counted.
func (u *unpacker) reject(f file, failed *failure) error {
	f.databases.noteRejected(f)
	if failed.counted || failed.ends != nil {
		return nil
	}
	failed.counted = true
	entry := f.entry()
	entry.Fault = new(failed.fault)
	return u.emit(entry)
}

// breakOff counts the failure that ends the archive f. If some members were read
// (before is u.delivered at its start), the archive counts as cut short.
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
	f.format = formatOf(head, f.path)
	// A trail may follow a long preamble, so text gets a longer look before it is passed over.
	if err == nil && (f.format == nil || f.format.Generic && !isOurs(head)) && !isBinary(head) {
		head, err = stream.Peek(longHeadBytes)
		f.format = cmp.Or(f.format, formatOf(head, f.path))
	}
	if f.format == nil || f.format.Generic || f.format == phoneDatabase {
		f.positions = positionsIn(head)
	}
	_, sidecar := sidecarOf(f.path)
	switch entry := f.entry(); {
	case err != nil && !errors.Is(err, io.EOF) && (f.format == nil || len(head) == 0):
		return u.reject(f, explain(err))
	case f.format == nil && sidecar != "":
		return f.databases.addSidecar(f, stream, isLog(head))
	case f.format == nil && f.positions != nil:
		return u.refuse(f, *f.positions)
	case f.format == nil && formatByName(f.path) != nil:
		return u.refuse(f, wrongFormat(f.path, len(head) == 0))
	case f.format == nil:
		return u.emit(entry)
	case f.format.refusal != nil:
		return u.refuse(f, *f.format.refusal)
	case f.format == phoneDatabase:
		return f.databases.addDatabase(f, stream)
	case f.format.unpack == nil && f.format.decompress == nil:
		entry.Format, entry.Reader = f.format, entryReader{u, stream}
		return u.emit(entry)
	case f.depth >= MaxDepth:
		return u.refuse(f, faultDeep)
	case f.format.unpack != nil:
		return f.format.unpack(u, f, stream)
	}
	content, release, err := f.format.decompress(stream)
	defer release()
	if err != nil {
		return u.reject(f, explain(err))
	}
	if f.packing != nil {
		f.ranges = nil
	}
	f.path, f.packing, f.inPlace = unpackedName(f.path), f.format, false
	f.depth++
	return u.read(f, content, true)
}
