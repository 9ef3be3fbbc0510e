package shelf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

func TestPruningTakesTheOldestAndSparesWhatIsStillNeeded(t *testing.T) {
	root, now := t.TempDir(), time.Now()
	const stamp = "20260101-000000-"
	put := func(path string, hours time.Duration, state artifacts.State, comparison string) {
		path = strings.Replace(path, "/#", "/"+stamp, 1)
		run := artifacts.Run{Dir: filepath.Join(root, path), Format: 1, State: state, Epoch: now.Add(-hours * time.Hour), Comparison: comparison}
		if err := os.MkdirAll(run.Dir, 0o755); err != nil {
			t.Fatal(err)
		}
		if run.Save() != nil || os.WriteFile(filepath.Join(run.Dir, "bulk"), make([]byte, 100_000), 0o644) != nil {
			t.Fatal("cannot store", path)
		}
	}
	put("a/baseline", 150, artifacts.Complete, "")
	put("a/#oldest", 100, artifacts.Complete, "")
	put("a/#killed", 90, artifacts.Running, "")
	put("b/#single", 80, artifacts.Complete, "../../c/"+stamp+"needed")
	put("c/#needed", 79, artifacts.Complete, "")
	put("a/#recent", 10, artifacts.Complete, "")
	put("a/#active", 2, artifacts.Running, "")
	put("a/#newest", 1, artifacts.Complete, "")
	put("c/#newest", 0, artifacts.Complete, "")
	if os.MkdirAll(filepath.Join(root, "a", "notes"), 0o755) != nil || os.Symlink(stamp+"oldest", filepath.Join(root, "a", "link")) != nil {
		t.Fatal("cannot add what is not ours")
	}
	for _, c := range []struct {
		age  time.Duration
		size int64
		want string
	}{{48 * time.Hour, 0, "oldest killed"}, {0, 850_000, "oldest"}, {time.Minute, 1, "oldest killed recent"}, {200 * time.Hour, 1 << 20, ""}} {
		surplus, _, _ := Surplus(Read(root), now, c.age, c.size)
		var names []string
		for _, item := range surplus {
			names = append(names, strings.TrimPrefix(filepath.Base(item.Dir), stamp))
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
