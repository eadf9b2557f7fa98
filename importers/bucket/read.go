package bucket

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"sync"

	"github.com/minio/minio-go/v7"

	"crumbs/importers/source"
	"crumbs/model/outcome"
)

const (
	// An object is fetched in ranges of blockSize. A few are kept, since an
	// archive's list of members and its content lie far apart.
	blockSize  = 4 << 20
	keptBlocks = 3
	// maxPrefetch limits what waits in memory for each input that is next in line.
	maxPrefetch = 1 << 20
)

var (
	faultChanged = outcome.Fault{Reason: outcome.Unreadable, Cause: "the object was replaced or removed after it was listed", Fix: "import it again"}
	faultDenied  = outcome.Fault{Reason: outcome.Unreadable, Cause: "access to the object was denied", Fix: "allow s3:GetObject on it, and kms:Decrypt if it is encrypted"}
	faultArchive = outcome.Fault{Reason: outcome.Unreadable, Cause: "the object is in an archive storage class", Fix: "restore it, and import it again"}
	faultKey     = outcome.Fault{Reason: outcome.Unreadable, Cause: "the server will not give out the object, which may be encrypted with a customer's key", Fix: "upload it again"}
)

// origin reads one input. Every reply must have the tag that was listed, so that
// the ranges of a file cannot come from two versions of it.
type origin struct {
	*Client
	prefetched func() ([]byte, error) // the whole of the first file; nil once it is taken
}

// Attach makes an input of Walk readable, after it has been through a queue.
func (c *Client) Attach(in source.Input) source.Input {
	in.Origin = &origin{Client: c}
	return in
}

func (o *origin) Version(in source.Input) ([]byte, bool) {
	untagged := slices.ContainsFunc(in.Objects, func(object source.Object) bool { return object.Tag == "" })
	return append(o.Stamp(in), o.endpoint...), !untagged
}

func (o *origin) Stamp(in source.Input) []byte { return fmt.Appendf(nil, "%#v", in.Objects) }

func (o *origin) Visible(ctx context.Context, in source.Input) (bool, error) {
	for _, object := range in.Objects {
		at, err := Parse(object.Name)
		if err != nil {
			return false, err
		}
		info, err := o.stat(ctx, at)
		if err != nil && faultOf(err) == nil {
			return false, explain(ctx, at, "s3:GetObject", err)
		} else if err != nil || info.Size != object.Size || info.ETag != object.Tag {
			return false, nil
		}
	}
	return true, nil
}

func (o *origin) Prefetch(ctx context.Context, in source.Input) {
	if first := in.Objects[0]; first.Size > 0 && first.Size <= maxPrefetch {
		fetch := sync.OnceValues(func() ([]byte, error) { return o.fetch(ctx, first, 0) })
		o.prefetched = fetch
		go func() { _, _ = fetch() }() // Open gets the same result
	}
}

func (o *origin) Open(ctx context.Context, in source.Input, name string) (source.File, error) {
	object := in.Objects[slices.Index(in.Names(), name)]
	content := &blocks{fetch: func(offset int64) ([]byte, error) { return o.fetch(ctx, object, offset) }}
	if whole := o.prefetched; whole != nil && object == in.Objects[0] {
		content.fetch, o.prefetched = func(int64) ([]byte, error) { return whole() }, nil
	}
	return source.File{
		ReadCloser: io.NopCloser(io.NewSectionReader(content, 0, object.Size)), Ranges: io.NewSectionReader(content, 0, object.Size),
	}, nil
}

// fetch gives the block that starts at offset.
func (c *Client) fetch(ctx context.Context, object source.Object, offset int64) ([]byte, error) {
	at, err := Parse(object.Name)
	if err != nil {
		return nil, err
	}
	block := make([]byte, min(blockSize, object.Size-offset))
	var options minio.GetObjectOptions
	if object.Size > blockSize {
		_ = options.SetRange(offset, offset+int64(len(block))-1) // fails only for an empty range
	}
	changed := false
	err = c.retry(ctx, func(ctx context.Context) error {
		body, info, _, err := c.api.GetObject(ctx, at.Bucket, at.Key, options)
		if err != nil {
			return err
		}
		defer body.Close()
		if changed = info.ETag != object.Tag || info.Size >= 0 && info.Size != int64(len(block)); !changed {
			_, err = io.ReadFull(body, block)
		}
		return err
	})
	if changed {
		return nil, new(faultChanged)
	} else if fault := faultOf(err); fault != nil {
		return nil, fault
	}
	return block, explain(ctx, at, "s3:GetObject", err)
}

// faultOf gives the fault of an error that concerns one object alone, or nil.
func faultOf(err error) *outcome.Fault {
	switch reply := replyOf(err); {
	case reply.Code == "NoSuchKey", reply.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return new(faultChanged)
	case reply.Code == "AccessDenied":
		return new(faultDenied)
	case reply.Code == "InvalidObjectState":
		return new(faultArchive)
	case reply.Code == "InvalidRequest":
		return new(faultKey)
	}
	return nil
}

// blocks reads an object in any order. It must not be asked past the object's end.
type blocks struct {
	fetch func(offset int64) ([]byte, error)

	mutex sync.Mutex
	kept  []block // the last one used comes first
}

type block struct {
	offset int64
	data   []byte
}

func (b *blocks) ReadAt(p []byte, offset int64) (n int, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		data, err := b.blockAt(at - at%blockSize)
		if err != nil {
			return n, err
		}
		n += copy(p[n:], data[at%blockSize:])
	}
	return n, nil
}

func (b *blocks) blockAt(offset int64) ([]byte, error) {
	i := slices.IndexFunc(b.kept, func(kept block) bool { return kept.offset == offset })
	if i < 0 {
		data, err := b.fetch(offset)
		if err != nil {
			return nil, err
		}
		i = min(len(b.kept), keptBlocks-1)
		b.kept = append(b.kept[:i], block{offset, data})
	}
	used := b.kept[i]
	copy(b.kept[1:], b.kept[:i])
	b.kept[0] = used
	return used.data, nil
}

// Get opens one object. The error is fs.ErrNotExist if there is none.
func (c *Client) Get(ctx context.Context, at Location) (io.Reader, error) {
	info, err := c.stat(ctx, at)
	if replyOf(err).Code == "NoSuchKey" {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, explain(ctx, at, "s3:GetObject", err)
	}
	object := source.Object{Name: at.String(), Size: info.Size, Tag: info.ETag}
	return io.NewSectionReader(&blocks{fetch: func(offset int64) ([]byte, error) { return c.fetch(ctx, object, offset) }}, 0, object.Size), nil
}

func (c *Client) stat(ctx context.Context, at Location) (info minio.ObjectInfo, err error) {
	err = c.retry(ctx, func(ctx context.Context) (err error) {
		info, err = c.api.StatObject(ctx, at.Bucket, at.Key, minio.StatObjectOptions{})
		return err
	})
	return info, err
}
