package jsondoc_test

import (
	"strconv"
	"testing"
)

func TestDaysInAnUnknownWrapperAreRejected(t *testing.T) {
	a := document("a")
	for _, wrapped := range []string{
		`{"tracking":` + a + `}`, // SELECT * FROM tracking
		`{"id":"track:a","t":` + a + `}`,
		`{"docs":[` + a + `,` + a + `]}`,
		`{"doc":` + a + `}`,
		`{"track:a":` + a + `}`,
		`{"type":"export","employeeId":"a","days":[` + a + `]}`,
		`{"id":"1","key":"1","value":` + a + `}`,
		`{"id":"1","key":"1","doc":{"body":` + a + `}}`,
		`{"body":` + strconv.Quote(a) + `}`,
		`{"body":` + strconv.Quote(pretty(a)) + `}`,
		strconv.Quote(a),
		pretty(`{"data":[` + a + `]}`),
	} {
		expect(t, wrapped, read(wrapped), "unsupported-format at 1")
		expect(t, wrapped, read("["+document("b")+",\n"+wrapped+"]"), "b/2", "unsupported-format at 2")
	}
}

func TestADocumentThatOnlyMentionsADayIsNoWrapper(t *testing.T) {
	for _, other := range []string{
		`{"type":"job","trail":{"type":"tracking","id":"track:a"}}`,
		`{"type":"parcel","status":{"tracking":{"1":["sent"]}}}`,
	} {
		expect(t, other, read(other), "foreign")
	}
}
