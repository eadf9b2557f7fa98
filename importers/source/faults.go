package source

import (
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"

	"crumbs/model/outcome"
)

const (
	fixCopyAgain = "copy or pack it again"
	fixUnpack    = "unpack it and import its files"
)

var (
	faultCut       = outcome.Fault{Reason: outcome.Damaged, Cause: "the packed data is cut off", Fix: fixCopyAgain}
	faultCut7z     = outcome.Fault{Reason: outcome.Damaged, Cause: "the 7z archive is cut off, or is one of several volumes", Fix: fixCopyAgain + ", as one file"}
	faultDamaged   = outcome.Fault{Reason: outcome.Damaged, Cause: "the packed data is damaged", Fix: fixCopyAgain}
	faultChecksum  = outcome.Fault{Reason: outcome.Damaged, Cause: "the packed data does not match its checksum", Fix: fixCopyAgain}
	faultZipList   = outcome.Fault{Reason: outcome.Damaged, Cause: "the zip's list of members is cut off or damaged", Fix: fixCopyAgain}
	faultEncrypted = outcome.Fault{Reason: outcome.Encrypted, Cause: "the archive is encrypted", Fix: "unpack it with its password and import its files"}
	faultMethod    = outcome.Fault{Reason: outcome.UnsupportedVersion, Cause: "it is packed by a method that crumbs does not read, such as Deflate64", Fix: fixUnpack}
	faultLink      = outcome.Fault{Reason: outcome.Unreadable, Cause: "the archive holds only a link to it", Fix: fixUnpack}
	faultLinked    = outcome.Fault{Reason: outcome.Unreadable, Cause: "it is a link to a folder elsewhere, which is not followed", Fix: "name that folder too"}
	faultSpecial   = outcome.Fault{Reason: outcome.Unreadable, Cause: "it is a pipe, socket or device", Fix: "put a regular file in its place"}
	faultNoFile    = outcome.Fault{Reason: outcome.WrongFormat, Cause: "the folder holds no db.sqlite3", Fix: fixWholeFolder}
	faultLoneLog   = outcome.Fault{Reason: outcome.WrongFormat, Cause: "it is a write-ahead log without its database", Fix: fixWholeFolder}

	faultBomb    = overLimit("it unpacks to over %d MiB and over %d times its size", MaxUnpackedBytes>>20, MaxRatio)
	faultDeep    = overLimit("it lies within over %d archives and compressions", MaxDepth)
	faultMembers = overLimit("its list of members takes over %d MiB, or has over %d entries", MaxListBytes>>20, max7zMembers)
	faultWindow  = overLimit("unpacking it takes a window of over %d MiB", MaxWindowBytes>>20)
)

const fixWholeFolder = "copy the whole .cblite2 folder again"

func overLimit(format string, limits ...any) outcome.Fault {
	return outcome.Fault{Reason: outcome.OverLimit, Cause: fmt.Sprintf(format, limits...), Fix: fixUnpack}
}

func wrongFormat(name string, empty bool) outcome.Fault {
	cause := "its name says " + formatByName(name).Name + ", but it is something else"
	if empty {
		cause = "it is empty"
	}
	return outcome.Fault{Reason: outcome.WrongFormat, Cause: cause, Fix: "export or copy it again, or move it away"}
}

// failure is why a stream ended early. It passes unchanged through the layers
// that unpack the stream, so that whichever meets it first can count it, once.
type failure struct {
	fault    outcome.Fault
	cut      bool
	checksum bool
	counted  bool
	ends     *tarStream // the outermost tar that it ends, which will count it if no visitor does
}

func (f *failure) Error() string { return f.fault.Error() }

// explain puts an error of the system or of a decoder in our own words.
func explain(err error) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	if fault, ok := errors.AsType[*outcome.Fault](err); ok {
		return &failure{fault: *fault}
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return &failure{fault: outcome.Fault{
			Reason: outcome.Unreadable, Cause: "it cannot be read: " + errno.Error(), Fix: "check the path and its permissions",
		}}
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF), errors.Is(err, xz.ErrBuf):
		return &failure{fault: faultCut, cut: true}
	case errors.Is(err, gzip.ErrChecksum), errors.Is(err, zstd.ErrCRCMismatch), errors.Is(err, zip.ErrChecksum), errors.Is(err, zlib.ErrChecksum),
		errors.Is(err, xz.ErrData), errors.As(err, new(bzip2.StructuralError)): // these two do not say which damage it was
		return &failure{fault: faultChecksum, checksum: true}
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded), errors.Is(err, xz.ErrMemlimit):
		return &failure{fault: faultWindow}
	}
	return &failure{fault: faultDamaged}
}
