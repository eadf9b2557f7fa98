package outcome

// Fault is an error that costs one file or document and nothing else. Its text
// is written by crumbs and never quotes the input.
type Fault struct {
	Reason Reason
	Cause  string // what is wrong, as a clause: "the database is encrypted"
	Fix    string // what to do, as an order: "export it again without a key"
}

func (f *Fault) Error() string { return f.Cause + "; " + f.Fix }
