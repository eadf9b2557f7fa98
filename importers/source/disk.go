package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// disk is the origin of what Walk finds.
type disk struct{}

// Open lets only a file that the user named be a pipe.
func (disk) Open(ctx context.Context, in Input, name string) (File, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return File{}, err
	case info.IsDir():
		return File{}, whyNotWalked(name)
	case info.Mode().IsRegular():
		// With O_NONBLOCK, Go does not set that flag and clear it again, which takes four system calls.
		opened, err := os.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
		return File{ReadCloser: opened, Ranges: io.NewSectionReader(opened, 0, info.Size()), OnDisk: true}, err
	case in.Below || name != in.Names()[0]:
		return File{}, &faultSpecial
	}
	return pipe(ctx, func() (io.ReadCloser, error) { return os.Open(name) }), nil
}

// pipe opens and reads in the background, so that the context can end the wait for a writer.
func pipe(ctx context.Context, open func() (io.ReadCloser, error)) File {
	reader, writer := io.Pipe()
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		opened, err := open()
		if err == nil {
			defer opened.Close()
			_, err = io.Copy(writer, opened)
		}
		writer.CloseWithError(err)
	}()
	return File{ReadCloser: reader}
}

func whyNotWalked(folder string) error {
	if _, err := os.ReadDir(folder); err != nil {
		return err
	}
	if formatByName(folder) == phoneDatabase {
		return &faultNoFile
	}
	return &faultLinked
}

// Two changes this close together may get the same ctime.
const fineTick, coarseTick = 20 * time.Millisecond, 2 * time.Second

// Version holds on this machine only. There is none for what is no regular
// file, or was changed a moment ago.
func (disk) Version(in Input) (version []byte, ok bool) {
	now, main := time.Now(), in.Names()[0]
	names := append([]string{main, main + walSuffix}, in.Names()[1:]...)
	var stat unix.Stat_t
	if unix.Lstat(main, &stat) != nil {
		return nil, false
	}
	linked := stat.Mode&unix.S_IFMT == unix.S_IFLNK
	if linked {
		target, _ := filepath.EvalSymlinks(main) // a broken link fails below
		names = append(names, target+walSuffix)
	}
	for i, name := range names {
		var err error
		if i > 0 || linked {
			err = unix.Stat(name, &stat)
		}
		if name != main && (errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENAMETOOLONG)) {
			continue
		}
		age := now.Sub(time.Unix(stat.Ctim.Unix()))
		if err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || age <= fineTick || stat.Ctim.Nsec == 0 && age <= coarseTick {
			return nil, false
		}
		version = fmt.Appendln(version, stat.Dev, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
	}
	return version, true
}
