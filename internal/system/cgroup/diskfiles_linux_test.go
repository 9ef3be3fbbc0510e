package cgroup

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/perfcage/perfcage/artifacts"
)

func TestRulesReadAlikeOnBothVersions(t *testing.T) {
	dir := t.TempDir()
	for file, content := range map[string]string{
		"io.max":               "8:0 rbps=9000 wbps=max riops=max wiops=70\n253:1 rbps=8000 wbps=max riops=max wiops=max\n",
		v1RuleFiles[readBytes]: "8:0 9000\n253:1 8000\n", v1RuleFiles[writeBytes]: "", v1RuleFiles[reads]: "", v1RuleFiles[writes]: "8:0 70\n",
	} {
		must(t, os.WriteFile(filepath.Join(dir, file), []byte(content), 0o600))
	}
	for _, v2 := range []bool{false, true} {
		got, err := Site{V2: v2}.readRules(dir)
		if err != nil || len(got) != 3 || got.tightest() != (Disk{Read: 8000, IOPS: 70}) || got.on("8:0").tightest().Read != 9000 {
			t.Errorf("v2 %t: %v, %v", v2, got, err)
		}
	}
}

func TestAVolumeAndItsDiskCountOnce(t *testing.T) {
	parse := Site{V2: true}.diskSources()[0].parse
	var c Counters
	// Some kernels put a disk that has done nothing on the line of the next.
	parse([]byte("7:0 8:0 rbytes=100 wbytes=50 rios=2 wios=1\n253:0 rbytes=100 wbytes=50 rios=2 wios=1\n"), &c)
	parse([]byte("8:0 rbytes=100 wbytes=50 rios=2 wios=1\n8:16 rbytes=30 wbytes=0 rios=1 wios=0\n"), &c)
	if want := (artifacts.DiskUse{Read: 130, Written: 50, Reads: 3, Writes: 1}); c.Disk != want {
		t.Errorf("got %+v, want %+v", c.Disk, want)
	}
}
