// Package importers holds what the readers of device documents have in common.
// Each format has a package below it. A reader that cannot go on with a file
// returns an *outcome.Fault; any other error stops the import.
package importers

import (
	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/phones"
)

// MaxDocumentBytes limits one device document in any format. A full day with
// every digit of its coordinates takes about a fiftieth of it.
const MaxDocumentBytes = 16 << 20

// Place says where in its file a document stands.
type Place struct {
	Line int    // from 1; 0 if the format has no lines
	ID   string // as the file gives it, if it does
}

// Sink receives a file's documents. Each document ends in one call of Document,
// PassOver or Reject, unless the sink itself settled it in WantsID or WantsBodies.
type Sink interface {
	// Document may keep doc.Points. The rest of doc is valid only during the call.
	Document(at Place, doc *day.Export) error
	PassOver(why outcome.Reason)
	Reject(at Place, fault *outcome.Fault)
}

// Fingerprint is a hash of all the bytes that decide what a document decodes to.
type Fingerprint [16]byte

// SkippingSink is a Sink that can settle a document before it is decoded, for
// formats that find a document's id and extent without decoding it.
type SkippingSink interface {
	Sink
	// WantsID is asked before a live document's body is read.
	WantsID(id string) bool
	// WantsBodies is asked about many documents at once, as it may cost a query.
	WantsBodies(bodies []Fingerprint) ([]bool, error)
	// Fingerprinted is Document for one that WantsBodies was asked about.
	Fingerprinted(at Place, doc *day.Export, body Fingerprint) error
	// Phone is told of all the days in a phone's database that was read whole, wanted or not.
	Phone(database *phones.Database)
}
