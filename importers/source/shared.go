package source

import (
	"cmp"
	"context"
	"fmt"
	"os"
)

// SharedOrigin is an Origin that other machines may be able to read as well.
type SharedOrigin interface {
	Origin
	// Stamp changes when an input is written to. Unlike Version, it is the same
	// on every machine and after a restart.
	Stamp(in Input) []byte
	// Visible reports whether this machine can open the input's files, and finds
	// them as they were listed. The error says that it can reach none.
	Visible(ctx context.Context, in Input) (bool, error)
}

// Stamp is that of a SharedOrigin, and empty for any other.
func (in Input) Stamp() []byte {
	if shared, ok := cmp.Or[Origin](in.Origin, disk{}).(SharedOrigin); ok {
		return shared.Stamp(in)
	}
	return nil
}

// Visible is that of a SharedOrigin, and false for any other.
func (in Input) Visible(ctx context.Context) (bool, error) {
	if shared, ok := cmp.Or[Origin](in.Origin, disk{}).(SharedOrigin); ok {
		return shared.Visible(ctx, in)
	}
	return false, nil
}

// Prefetch tells an origin that is slow to answer that the input will soon be opened.
func (in Input) Prefetch(ctx context.Context) {
	if slow, ok := in.Origin.(interface{ Prefetch(context.Context, Input) }); ok {
		slow.Prefetch(ctx, in)
	}
}

func (disk) Stamp(in Input) (stamp []byte) {
	for _, path := range in.Names() {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			stamp = fmt.Appendln(stamp, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}

func (disk) Visible(_ context.Context, in Input) (bool, error) {
	var size int64
	for _, path := range in.Names() {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return false, nil
		}
		file, err := os.Open(path)
		if err != nil {
			return false, nil
		}
		file.Close()
		size += info.Size()
	}
	return size == in.Size, nil
}
