package perf

import (
	"path/filepath"
	"runtime"
	"testing"
)

func TestSLOsAreFoundInTheSourceWithAndWithoutTrimpath(t *testing.T) {
	slos := []string{"p99 < 20ms"}
	_, _, line, _ := runtime.Caller(0)
	here, err := filepath.Abs("test_test.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{here, "example.com/shop/perf/test_test.go"} {
		if got := findSLOs(file, line, slos); got.File != here || len(got.SLOLines) != 1 || got.SLOLines[0] != line-1 {
			t.Errorf("%s: %+v, want %s:%d", file, got, here, line-1)
		}
	}
}
