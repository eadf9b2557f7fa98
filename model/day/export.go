package day

// Export is a device document as an importer found it, before any check.
type Export struct {
	// ID is the id that the container gives, such as a row's key or a file's
	// name. It is empty if there is none; an _id stays among the Fields.
	ID string
	// Fields are the members of the body, except a "tracking" that is an object.
	Fields []Field
	// HasTracking says that "tracking" was an object.
	HasTracking bool
	// Points are its entries that have the form second: [number, number], in any
	// order, with doubles and whatever their range. Malformed counts the others.
	Points    []Point
	Malformed int
}

// Field is one member of a document. Value is valid JSON, but for strings,
// which may hold bytes or escapes that are not valid Unicode.
type Field struct {
	Name  string
	Value []byte
}

// ParseSecond reads a key of the tracking map.
func ParseSecond(key []byte) (second int64, ok bool) {
	const tooLarge = 1 << 53
	for _, c := range key {
		if c < '0' || c > '9' || second >= tooLarge {
			return 0, false
		}
		second = second*10 + int64(c-'0')
	}
	return second, len(key) > 0
}
