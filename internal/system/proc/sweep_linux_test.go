package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestSweepTakesOnlyWhatIsProvablyOursAndDead(t *testing.T) {
	temp, outside := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temp)
	ended := exec.Command("true")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	dead, live := ended.Process.Pid, newID()
	id := func(pid int, hostHash, random string) string {
		return fmt.Sprintf("perfcage-%d-1-%s-%s", pid, hostHash, random)
	}
	swept := map[string]bool{
		id(dead, hostHash(), "aaaaaa"):          true,
		id(os.Getpid(), hostHash(), "bbbbbb"):   true, // the pid was used again
		live:                                    false,
		id(dead, "container", "cccccc"):         false,
		id(dead, hostHash(), "dddddd") + ".bak": false,
		"perfcage-notes":                        false,
	}
	for name := range swept {
		if err := os.MkdirAll(filepath.Join(temp, name, "data"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	link, foreign := id(dead, hostHash(), "eeeeee"), id(dead, hostHash(), "ffffff")
	if err := errors.Join(os.Symlink(outside, filepath.Join(temp, link)), os.Mkdir(filepath.Join(temp, foreign), 0o700)); err != nil {
		t.Fatal(err)
	}
	swept[link], swept[foreign] = false, os.Chown(filepath.Join(temp, foreign), 54321, 54321) != nil // only root can give it away

	cleared := strings.Join(Sweep(), " ")
	for name, want := range swept {
		if _, err := os.Stat(filepath.Join(temp, name)); (err != nil) != want {
			t.Errorf("%s: swept %t, want %t; cleared %s", name, err != nil, want, cleared)
		}
	}
}
