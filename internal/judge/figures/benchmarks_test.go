package figures

import (
	"reflect"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/artifacts"
)

func TestBenchmarksAreNamedByWhatSetsThemApart(t *testing.T) {
	got, err := OfBenchmarks(strings.NewReader(`pkg: shop/cart
Unit hits/op better=higher
BenchmarkAdd-4    10  9 ns/op
BenchmarkAdd-4    10  500 ns/op
BenchmarkAdd-4    10  8 ns/op
BenchmarkSum/n=1-4  10  2 MB/s  3 hits/op  16 B/op
BenchmarkPar      10  4 p99-ns
BenchmarkPar-2    10  2 p99-ns
pkg: shop/pay
BenchmarkAdd-4    10  7 ns/op
ok  	shop/pay	0.1s
`))
	want := []artifacts.Figure{
		{Name: "BenchmarkPar p99-ns", Value: 4, Unit: "ns"},
		{Name: "BenchmarkPar-2 p99-ns", Value: 2, Unit: "ns"},
		{Name: "BenchmarkSum/n=1 B/op", Value: 16, Unit: "bytes"},
		{Name: "BenchmarkSum/n=1 MB/s", Value: 2e6, Unit: "bytes_per_second", Higher: true},
		{Name: "BenchmarkSum/n=1 hits/op", Value: 3, Unit: "count", Higher: true},
		{Name: "shop/cart.BenchmarkAdd ns/op", Value: 9, Unit: "ns"},
		{Name: "shop/pay.BenchmarkAdd ns/op", Value: 7, Unit: "ns"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v\n got %+v\nwant %+v", err, got, want)
	}
}
