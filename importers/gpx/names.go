package gpx

import (
	"math/bits"
)

// element is what a local name means in GPX.
type element uint8

const (
	otherElement element = iota

	// The skeleton, from the outside in.
	noElement // outside any document
	gpxElement
	metadataElement
	authorElement
	trackElement
	segmentElement
	pointElement

	timeElement
	hdopElement
	nameElement
	emailElement
	accuracyElement

	elevationElement
	proseElement // free text, which may hold HTML
	waypointElement
	extensionsElement
	placeElement   // a route or one of its points
	measureElement // a quantity whose accuracy is not the position's
	breakElement   // HTML's, never closed
)

var elementNames = map[element][]string{
	gpxElement:        {"gpx"},
	metadataElement:   {"metadata"},
	authorElement:     {"author"},
	trackElement:      {"trk"},
	segmentElement:    {"trkseg"},
	pointElement:      {"trkpt"},
	timeElement:       {"time"},
	hdopElement:       {"hdop"},
	nameElement:       {"name"},
	emailElement:      {"email"},
	accuracyElement:   {"accuracy", "hAcc", "accuracy_horizontal", "horizontal_accuracy", "horizontalAccuracy"},
	extensionsElement: {"extensions"},
	placeElement:      {"rte", "rtept"},
	waypointElement:   {"wpt"},
	elevationElement:  {"ele"},
	proseElement:      {"desc", "cmt"},
	measureElement:    {"speed", "course", "bearing", "heading", "compass", "altitude", "vertical", "sensor", "battery"},
	breakElement:      {"br"},
}

var (
	latKey      = keyOf("lat")
	lonKey      = keyOf("lon")
	creatorKey  = keyOf("creator")
	versionKey  = keyOf("version")
	encodingKey = keyOf("encoding")
	idKey       = keyOf("id")
	domainKey   = keyOf("domain")
	xmlnsKey    = keyOf("xmlns")
)

// nameKey stands for a name in any letter case. It is exact for nine ASCII
// letters, and a hash beyond that.
type nameKey uint64

// name is an element's name. It holds no bytes, so it outlives the window.
type name struct {
	key     nameKey // of the whole name
	prefix  nameKey // 0 if there is none
	element element // by the local name alone
}

// nameBytes gives the lower case of each byte that may be in a name, else 0.
// The colon, which parts two names, is not among them.
var nameBytes = func() (table [256]byte) {
	for c := range table {
		switch lower := byte(c) | 0x20; {
		case 'a' <= lower && lower <= 'z':
			table[c] = lower
		case isDigit(byte(c)), c >= 0x80, c == '_', c == '-', c == '.':
			table[c] = byte(c)
		}
	}
	return table
}()

func isNameStart(c byte) bool { return nameBytes[c] >= '_' }

// readKey reads a name as far as any colon.
func readKey(buf []byte, i int) (key nameKey, end int) {
	for ; uint(i) < uint(len(buf)); i++ {
		lower := nameBytes[buf[i]]
		if lower == 0 {
			break
		}
		key = nameKey(bits.RotateLeft64(uint64(key), 7)) ^ nameKey(lower)
	}
	return key, i
}

func keyOf(text string) nameKey {
	key, _ := readKey([]byte(text), 0)
	return key
}

func readName(buf []byte, i int) (prefix, local nameKey, end int) {
	for {
		if local, i = readKey(buf, i); i == len(buf) || buf[i] != ':' {
			return prefix, local, i
		}
		prefix, i = local, i+1
	}
}

func (n *name) set(prefix, local nameKey) {
	n.key, n.prefix, n.element = local^prefix*spread, prefix, otherElement
	if known := &knownElements[local.slot()]; known.key == local {
		n.element = known.element
	}
}

// spread is a multiplier that gives each of the elementNames a slot of its own.
const spread = 0x9e3779b97f4a7c15

func (k nameKey) slot() nameKey { return k * spread >> 54 }

var knownElements = func() (table [1 << 10]name) {
	for meaning, names := range elementNames {
		for _, text := range names {
			key := keyOf(text)
			table[key.slot()] = name{key: key, element: meaning}
		}
	}
	return table
}()

// binds reports which prefix an xmlns attribute declares; 0 is the default.
func (a *attribute) binds() (prefix nameKey, ok bool) {
	if a.prefix == 0 {
		return 0, a.local == xmlnsKey
	}
	return a.local, a.prefix == xmlnsKey
}
