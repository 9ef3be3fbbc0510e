package figures

import (
	"testing"

	"github.com/perfcage/perfcage/internal/scenario/schema"
)

func TestANumberIsReadInItsOwnUnitOrElseTheFigures(t *testing.T) {
	for _, c := range []struct {
		unit, printed, in string
		want              float64
	}{
		{"ms", "1.5", "ns", 1.5e6}, {"ms", "850.00us", "ns", 850e3}, {"ns", "0.5ns", "ns", 0.5}, {"s", "1m30s", "ns", 90e9},
		{"KB", "2", "bytes", 2048}, {"bytes", "1.5MB", "bytes", 1.5 * (1 << 20)}, {"MB/s", "2", "bytes_per_second", 2 << 20},
		{"Mb/s", "1500", "per_second", 1500}, {"req/min", "120", "per_second", 2}, {"rows", "1e3", "count", 1000},
	} {
		kind, err := KindOf("x", schema.Figure{Unit: c.unit, Better: schema.Lower})
		if got, unread := kind.Read(c.printed); err != nil || unread != nil || got.Value != c.want || got.Unit != c.in {
			t.Errorf("%s in %s: %+v, %v, %v", c.printed, c.unit, got, err, unread)
		}
	}
}
