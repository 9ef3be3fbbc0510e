package judge

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/slo"
)

func TestRunSpansCoverageAndTracesLeftOutOfSLOs(t *testing.T) {
	run, epoch := &artifacts.Run{Dir: t.TempDir()}, time.Unix(1_700_000_000, 0)
	var file strings.Builder
	add := func(trace, id, parent int, service, name string, startMs, lengthMs int64) {
		fmt.Fprintf(&file, `{"traceId":"%x","id":"%x","parentId":"%x","localEndpoint":{"serviceName":%q},"name":%q,"timestamp":%d,"duration":%d}`+"\n",
			trace, id, parent, service, name, epoch.UnixMicro()+1000*startMs, 1000*lengthMs)
	}
	read := func() *Spans {
		d, err := SpansOf(t.Context(), run)
		if err := errors.Join(err, os.WriteFile(filepath.Join(run.Dir, artifacts.SpansFile), []byte(file.String()), 0o644)); err != nil {
			t.Fatal(err)
		}
		return d
	}
	missing := read()
	add(1, 1, 0, artifacts.GeneratorService, "operation", 0, 50)
	add(1, 2, 1, "api", "work", 1, 40)
	add(2, 1, 0, artifacts.GeneratorService, "operation", 100, 5)
	add(2, 2, 1, "api", "work", 101, 3)
	add(3, 1, 0, artifacts.GeneratorService, "operation", 200, 5)
	add(3, 2, 1, artifacts.GeneratorService, "queue", 200, 1)
	add(4, 1, 0, "api", "background", 300, 5)
	if empty := read(); missing != nil || empty != nil {
		t.Fatalf("a missing file gives %v and an empty one %v", missing, empty)
	}
	d := read()
	d.keep(func(start int64) bool { return start > epoch.UnixNano() })
	o, err := slo.Parse("span(work).max < 10ms")
	if r := d.Judge(o, 1); err != nil || !r.Met || r.N != 1 || d.Traced() != 1 || d.Store.Len() != 7 {
		t.Errorf("result %+v (%v), coverage %d", r, err, d.Traced())
	}
}
