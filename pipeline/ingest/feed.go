package ingest

import "crumbs/importers/jsondoc"

var _ jsondoc.FeedSink = (*documentSink)(nil)

// SawFeed makes a feed without documents an import of nothing, as on a quiet
// night, and not a file of another kind.
func (s *documentSink) SawFeed() { s.tracking++ }
