package cblite

import "sync"

const (
	blockBytes = 32 << 10
	blockSlots = 16 // several days fit, and all stay in a core's own cache
)

// blockCache reads a snapshot in blocks of several pages. SQLite asks for one page
// at a time, and twice for most: once to get past a body, and once to read it.
type blockCache struct {
	*snapshot
	slots [blockSlots]block
	data  *[blockSlots][blockBytes]byte
}

type block struct {
	start int64
	bytes int // 0 in an empty slot
}

var blockCaches = sync.Pool{New: func() any { return &blockCache{data: new([blockSlots][blockBytes]byte)} }}

func newBlockCache(file *snapshot) *blockCache {
	c := blockCaches.Get().(*blockCache)
	c.snapshot, c.slots = file, [blockSlots]block{}
	return c
}

func (c *blockCache) release() { blockCaches.Put(c) }

func (c *blockCache) ReadAt(p []byte, offset int64) (int, error) {
	slot, within := uint64(offset)/blockBytes%blockSlots, int(uint64(offset)%blockBytes)
	b, data := &c.slots[slot], c.data[slot][:]
	if start := offset - int64(within); b.bytes == 0 || b.start != start {
		b.start = start
		b.bytes, _ = c.snapshot.ReadAt(data, start) // a page that is missing gets its own error below
	}
	if within+len(p) > b.bytes {
		return c.snapshot.ReadAt(p, offset)
	}
	return copy(p, data[within:]), nil
}
