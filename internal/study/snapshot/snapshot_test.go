package snapshot

import (
	"os/exec"
	"testing"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

const describe = `find . | sort | while read -r f; do echo "$f $(ls -ld "$f" | cut -c1-10) $(readlink "$f" || { test -f "$f" && cat "$f"; })"; done`

func TestEveryChangeIsUndoneOrKept(t *testing.T) {
	for name, change := range map[string]string{
		"a file that grows":              "echo more >>a/file",
		"a file of the same size":        "echo other >swap; touch -r a/file swap; mv swap a/file",
		"a pipe":                         "mkfifo a/pipe",
		"a mode":                         "chmod 700 a/file a",
		"new files and folders":          "mkdir -p new/deep; touch new/deep/x a/y",
		"a folder that is removed":       "rm -r a",
		"a folder that becomes a link":   "rm -r a; ln -s $OUTSIDE a",
		"a link that becomes a folder":   "rm link; mkdir link; touch link/file",
		"a file that becomes a folder":   "rm a/file; mkdir a/file; touch a/file/x",
		"a read-only folder":             "mkdir -p cache/m; touch cache/m/x; chmod 555 cache/m cache",
		"a change in a read-only folder": "echo more >>sealed/file",
	} {
		t.Run(name, func(t *testing.T) {
			outside := t.TempDir()
			t.Setenv("OUTSIDE", outside)
			s := &Snapshot{Live: t.TempDir(), Kept: t.TempDir()}
			t.Cleanup(func() { shell(t, s.Live, "chmod -R u+w . "+s.Kept) })
			shell(t, s.Live, "mkdir a sealed; echo first | tee a/file sealed/file $OUTSIDE/file; ln -s $OUTSIDE link; chmod 555 sealed")
			if _, err := s.Take(); err != nil {
				t.Fatal(err)
			}
			first := shell(t, s.Live, describe)
			shell(t, s.Live, change)
			changed := shell(t, s.Live, describe)
			if err := s.Restore(); err != nil || shell(t, s.Live, describe) != first {
				t.Errorf("%v; after Restore:\n%s", err, shell(t, s.Live, describe))
			}
			shell(t, s.Live, change)
			if _, err := s.Take(); err != nil || shell(t, s.Kept, describe) != changed {
				t.Errorf("%v; after Take:\n%s", err, shell(t, s.Kept, describe))
			}
			if left := shell(t, outside, "cat *"); left != "first\n" {
				t.Errorf("a link was followed, and outside is %q", left)
			}
		})
	}
}
