package shelf

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
		if run.Save() != nil || os.WriteFile(filepath.Join(run.Dir, artifacts.SamplesFile), make([]byte, 100_000), 0o644) != nil {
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
		items, _ := Read(root)
		surplus, _, _ := Surplus(items, now, c.age, c.size)
		var names []string
		for _, item := range surplus {
			names = append(names, strings.TrimPrefix(filepath.Base(item.Dir), stamp))
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestRemovingAStudyLeavesWhatOthersPutInIt(t *testing.T) {
	root := t.TempDir()
	study := &artifacts.Study{Dir: filepath.Join(root, "api-compare", "20260101-000000-aaaaaa"), Format: 1, Question: artifacts.Compare}
	var runs []string
	for _, side := range []string{"base", "head"} {
		run := &artifacts.Run{Scenario: artifacts.Scenario{Name: "api", Processes: []artifacts.Process{{Name: "api"}}}}
		w, err := artifacts.Create(filepath.Join(study.Dir, side), run)
		if err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		runs = append(runs, run.Dir)
	}
	put := func(dir string, names ...string) (paths []string) {
		for _, name := range names {
			path := filepath.Join(dir, name)
			if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte("x"), 0o644) != nil {
				t.Fatal("cannot write", path)
			}
			paths = append(paths, path)
		}
		return paths
	}
	for _, run := range runs {
		put(run, "report.html", "logs/api.log", "logs/api.steps.log", "logs/build.log", "profiles/api.cpu.pb.gz", "run.json.ABC234.tmp")
	}
	want := slices.Concat(put(runs[1], "logs/mine.log", "mine/samples.csv", "profiles/heap.hprof"), put(study.Dir, "notes.md"))
	if err := study.Save(); err != nil {
		t.Fatal(err)
	}
	items, _ := Read(root)
	if err := items[0].Remove(); err != nil {
		t.Fatal(err)
	}
	var left []string
	_ = filepath.WalkDir(root, func(path string, e fs.DirEntry, _ error) error {
		if !e.IsDir() {
			left = append(left, path)
		}
		return nil
	})
	if _, err := os.Stat(filepath.Join(study.Dir, "base")); !slices.Equal(left, want) || err == nil {
		t.Errorf("left %q, want %q and no empty folder", left, want)
	}
	if items, unreadable := Read(root); len(items)+len(unreadable) > 0 {
		t.Errorf("the user's files are taken for %v and %v", items, unreadable)
	}
}

func TestAStudyIsAsOldAsItsLastUse(t *testing.T) {
	root := t.TempDir()
	for _, id := range []string{"aaaaaa", "bbbbbb"} {
		s := &artifacts.Study{Dir: filepath.Join(root, "api-trend", "20200101-000000-"+id), Format: 1, Question: artifacts.Trend, Started: time.Unix(1e9, 0)}
		if os.MkdirAll(s.Dir, 0o755) != nil || s.Save() != nil {
			t.Fatal("cannot store", id)
		}
	}
	items, _ := Read(root)
	for after, want := range map[time.Duration]int{0: 0, 2 * time.Hour: 1} {
		if surplus, _, _ := Surplus(items, time.Now().Add(after), time.Hour, 0); len(surplus) != want {
			t.Errorf("after %s, %d go", after, len(surplus))
		}
	}
}
