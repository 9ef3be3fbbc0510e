package scrape

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

// counters is a page on which n series have all risen.
func counters(n, second int) []byte {
	page := []byte("# TYPE c_total counter\n")
	for i := range n {
		page = fmt.Appendf(page, "c_total{route=\"/%d\",method=\"GET\"} %d\n", i, second*(i+1))
	}
	return page
}

func TestFileGrowsWithTheLogarithmOfTheRun(t *testing.T) {
	var file bytes.Buffer
	log := NewLog(&file, nil)
	log.other.perDoubling = 8 << 10
	var sizes []int
	for second := range 4097 {
		if err := log.Add(time.Duration(second)*time.Second, []Page{Parse("api", counters(20, second))},
			false); err != nil {
			t.Fatal(err)
		}
		if second == 2048 || second == 4096 {
			sizes = append(sizes, log.other.written)
		}
	}
	if sizes[1]-sizes[0] > 2*log.other.perDoubling {
		t.Errorf("twice as long a run took %d bytes in place of %d", sizes[1], sizes[0])
	}
}

func TestTooManySeriesFailTheScrape(t *testing.T) {
	pages := []Page{Parse("api", counters(mostSeries+1, 1))}
	if err := NewLog(io.Discard, nil).Add(0, pages, false); err != nil ||
		!strings.Contains(fmt.Sprint(pages[0].Err), "more than 50,000 series") {
		t.Errorf("%v, %v", err, pages[0].Err)
	}
}

func TestCredentialsInLabelsAreNotStored(t *testing.T) {
	var file bytes.Buffer
	page := Parse("api", []byte(`up{api_key="k-93471236",dsn="postgres://app:s3cr3t-word@db/shop",key="orders"} 1`))
	if err := NewLog(&file, nil).Add(0, []Page{page}, false); err != nil {
		t.Fatal(err)
	}
	if stored := file.String(); strings.Contains(stored, "93471236") || strings.Contains(stored, "s3cr3t") ||
		!strings.Contains(stored, "orders") {
		t.Error(stored)
	}
}

func BenchmarkScrapeOf3000Series(b *testing.B) {
	log, page := NewLog(io.Discard, nil), counters(3000, 1)
	b.ReportAllocs()
	for b.Loop() {
		_ = log.Add(0, []Page{Parse("api", page)}, false)
	}
}

// In each of 8 hours' scrapes all of 3,000 series change, and an SLO names a tenth of them.
func BenchmarkSoak(b *testing.B) {
	page := Parse("api",
		append(counters(2700, 0), bytes.ReplaceAll(counters(300, 0), []byte("c_"), []byte("named_"))...))
	for b.Loop() {
		file, err := os.Create(filepath.Join(b.TempDir(), artifacts.MetricsFile))
		if err != nil {
			b.Fatal(err)
		}
		log := NewLog(file, []string{"named_total"})
		for second := range 8 * 3600 {
			for _, family := range page.families {
				for i, m := range family.Metric {
					*m.Counter.Value += float64(1 + i)
				}
			}
			if err := log.Add(time.Duration(second)*time.Second, []Page{page}, false); err != nil {
				b.Fatal(err)
			}
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		size, _ := file.Seek(0, io.SeekCurrent)
		b.ReportMetric(float64(size)/(1<<20), "MiB-stored")
		b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "MiB-heap")
		b.ReportMetric(float64(int(1)<<(log.named.written/namedBytes)), "scrapes/named-line")
		_ = file.Close()
	}
}
