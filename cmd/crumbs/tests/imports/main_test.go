package imports_test

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

type counts = map[string]int64

func wantCounts(t *testing.T, what string, got, want counts) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// drive gives n points that lie 222 m and a minute apart, from an hour of a UTC day on.
func drive(age int, hour float64, n int, lat, lon float64) (points []day.Point) {
	start := clitest.Ago(age).UTC().Unix() + int64(hour*3600)
	for i := range n {
		points = append(points, day.Point{Time: start + int64(i)*60, Lat: lat + float64(i)*0.002, Lon: lon})
	}
	return points
}

type document struct {
	ID         string `json:"_id"`
	PointCount int
	ExpiresAt  int64
}

func get(c *clitest.Crumbs, args ...string) (docs []document) {
	c.T.Helper()
	for line := range strings.Lines(c.Expect(0, append([]string{"get"}, args...)...).Stdout) {
		var doc document
		if err := json.Unmarshal([]byte(line), &doc); err != nil {
			c.T.Fatal(err)
		}
		docs = append(docs, doc)
	}
	return docs
}
