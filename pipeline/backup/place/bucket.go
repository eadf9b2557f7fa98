package place

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"crumbs/importers/bucket"
)

var (
	errObjectLock = errors.New("the bucket has Object Lock, which would keep expired and erased days; use a bucket without it")
	errStillThere = errors.New("the bucket still has versions that crumbs has removed; check it for Object Lock or a legal hold")
)

// prefix is a folder in a bucket. Its client is looked up at each use, so that a
// host without credentials can still name the place, and forget it.
type prefix struct{ at bucket.Location }

func newPrefix(url string) (prefix, error) {
	at, err := bucket.Parse(url)
	return prefix{at.Folder()}, err
}

func (p prefix) String() string { return strings.TrimSuffix(p.at.String(), "/") }

// Create makes nothing: who may use a bucket is its owner's to say.
func (p prefix) Create(ctx context.Context) error {
	client, err := bucket.Default()
	if err != nil {
		return err
	}
	locked, err := client.HasObjectLock(ctx, p.at)
	if locked {
		return errObjectLock
	}
	return err
}

func (p prefix) everything(ctx context.Context) ([]bucket.Version, error) {
	client, err := bucket.Default()
	if err != nil {
		return nil, err
	}
	versions, err := client.Versions(ctx, p.at)
	if err != nil {
		return nil, err
	}
	uploads, err := client.Uploads(ctx, p.at)
	return append(versions, uploads...), err
}

func (p prefix) nameOf(v bucket.Version) string { return strings.TrimPrefix(v.Key, p.at.Key) }

// List shows a file of which only old versions are left as an empty one, so that it gets removed.
func (p prefix) List(ctx context.Context) (files []File, err error) {
	all, err := p.everything(ctx)
	listed := map[string]int{}
	for _, v := range all {
		name := p.nameOf(v)
		if name == "" {
			continue // a console's object for the folder itself
		}
		if _, ok := listed[name]; !ok {
			listed[name], files = len(files), append(files, File{Name: name, Unfinished: v.Upload})
		}
		if v.Current {
			files[listed[name]].Size = v.Size
		}
	}
	return files, err
}

func (p prefix) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	client, err := bucket.Default()
	if err != nil {
		return nil, err
	}
	content, err := client.Get(ctx, p.at.Join(name))
	if err != nil {
		return nil, err
	}
	return io.NopCloser(content), nil
}

func (p prefix) Write(ctx context.Context, name string, fill func(io.Writer) error) error {
	client, err := bucket.Default()
	if err != nil {
		return err
	}
	object := p.at.Join(name)
	if err := client.Put(ctx, object, fill); err != nil {
		return err
	}
	return p.removeAll(ctx, func() ([]bucket.Version, error) {
		versions, err := client.Versions(ctx, object)
		// Without a current one, the server's listing cannot be trusted to tell old from new.
		if !slices.ContainsFunc(versions, func(v bucket.Version) bool { return v.Key == object.Key && v.Current }) {
			return nil, cmp.Or(err, errors.New("the bucket does not list a file that was just written"))
		}
		return slices.DeleteFunc(versions, func(v bucket.Version) bool { return v.Key != object.Key || v.Current }), err
	})
}

func (p prefix) Remove(ctx context.Context, names ...string) error {
	if len(names) == 0 {
		return nil
	}
	return p.removeAll(ctx, func() ([]bucket.Version, error) {
		all, err := p.everything(ctx)
		return slices.DeleteFunc(all, func(v bucket.Version) bool { return !slices.Contains(names, p.nameOf(v)) }), err
	})
}

// removeAll lists again afterwards, since a DELETE succeeds whether or not it removed anything.
func (p prefix) removeAll(ctx context.Context, list func() ([]bucket.Version, error)) error {
	unwanted, err := list()
	if err != nil || len(unwanted) == 0 {
		return err
	}
	client, err := bucket.Default()
	for i := 0; err == nil && i < len(unwanted); i++ {
		err = client.Remove(ctx, p.at.Bucket, unwanted[i])
	}
	if err == nil {
		unwanted, err = list()
	}
	if err == nil && len(unwanted) > 0 {
		return errStillThere
	}
	return err
}
