package guest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
)

// These tests need TMPDIR on a disk. What dd got done is told by the size of its files, and not by perfcage.

func onV1() bool {
	_, err := os.Stat("/sys/fs/cgroup/memory")
	return err == nil
}

// busy is a scenario whose processes each run a script beside a server. Each is a name, a cap and the script.
func busy(t *testing.T, disk string, processes ...[3]string) string {
	file := "limits: {memory: 64M, disk: {" + disk + "}}\nprocesses:\n"
	for _, p := range processes {
		file += fmt.Sprintf(`  - {name: %s, limits: {disk: {%s}}, stop_grace: 0, ready: {stable: 0}, command: [sh, -c, '%s & exec httpd -f -p ${self.addr}']}`+"\n",
			p[0], p[1], p[2])
	}
	return write(t, "disk.yaml", file+`load: {rate: 2, duration: 2s, warmup: 0s, http: {url: "http://${a.addr}/disk.yaml"}}`)
}

func direct(file, block string) string {
	return "dd if=/dev/zero oflag=direct of=" + file + " bs=" + block
}

// timed gives the run, and the bytes a second that went into the files.
func timed(t *testing.T, scenario string, files ...string) (r analyze.Report, rate float64, output string) {
	began := time.Now()
	r, output = report(t, 0, scenario)
	for _, file := range files {
		info, err := os.Stat(file)
		must(t, err)
		rate += float64(info.Size()) / time.Since(began).Seconds()
	}
	output = fmt.Sprintf("dd wrote %.0f bytes a second, and perfcage counted %+v\n%s", rate, r.Resources.Disk, output)
	t.Log(strings.SplitN(output, "\n", 2)[0])
	return r, rate, output
}

func near(got, limit int64) bool { return got > limit/2 && got < limit*5/4 }

func TestDiskSharedCap(t *testing.T) {
	inGuest(t)
	run(t, nil, 0, "sh", "-c", direct("big", "1M")+" count=16")
	reader := "while dd if=big iflag=direct of=/dev/null bs=64k; do :; done"
	r, rate, output := timed(t, busy(t, "read: 2M, write: 1M", [3]string{"a", "", direct("a", "64k")},
		[3]string{"b", "", direct("b", "64k") + " & " + reader}), "a", "b")
	used, applied := r.Resources.Disk, r.Run.Cap.Applied.Disk
	if rate > 1<<20 || !near(used.Written, 1<<20) || !near(used.Read, 2<<20) || applied != r.Run.Cap.Asked.Disk {
		t.Error(output)
	}
}

func TestDiskOwnCap(t *testing.T) {
	inGuest(t)
	r, rate, output := timed(t, busy(t, "", [3]string{"a", "iops: 40", direct("a", "4k")},
		[3]string{"b", "", direct("b", "4k") + " count=4000"}), "a")
	free, err := os.Stat("b")
	must(t, err)
	if rate > 40*4096 || !near(r.Resources.Processes[0].Disk.Writes, 40) || free.Size() < 400*4096 {
		t.Errorf("b wrote %d bytes; %s", free.Size(), output)
	}
}

// On v2 the run also has to end, though its writer waits for pages that would take minutes to write back.
func TestDiskUnsyncedWritesAreHeldOrFoundOut(t *testing.T) {
	inGuest(t)
	const writer = "while dd if=/dev/zero bs=1M count=1 >>a; do sleep 0.1; done & (sleep 1; exec sync a)"
	if onV1() {
		r, output := report(t, 3, busy(t, "write: 64K", [3]string{"a", "", writer}))
		if !r.Run.Cap.FreeWriteback || !strings.Contains(output, "the disk cap did not hold") {
			t.Error(output)
		}
	} else if r, output := report(t, 0, busy(t, "write: 64K", [3]string{"a", "", writer})); r.Run.Cap.FreeWriteback || len(r.Warnings) > 0 {
		t.Error(output)
	}
}

func TestDiskCapsTogether(t *testing.T) {
	inGuest(t)
	file := busy(t, "write: 1M", [3]string{"a", "write: 256K", direct("a", "16k")}, [3]string{"b", "", direct("b", "64k")})
	if onV1() {
		refused(t, file, "keep one of the two")
	} else if r, rate, output := timed(t, file, "a", "b"); rate > 1<<20 || !near(r.Resources.Processes[0].Disk.Written, 256<<10) {
		t.Error(output)
	}
}

func refused(t *testing.T, file, want string) {
	output := run(t, nil, 3, "perfcage", "run", file)
	if _, err := os.Stat("a"); err == nil || !strings.Contains(output, "nothing was started") || !strings.Contains(output, want) {
		t.Errorf("want %q, and no file a:\n%s", want, output)
	}
}

func TestDiskRefused(t *testing.T) {
	inGuest(t)
	want := os.Getenv("WANT")
	refused(t, busy(t, "", [3]string{"a", "write: 1M", ": >a"}), want)
	if output := run(t, nil, 0, "perfcage", "doctor"); !regexp.MustCompile(`no +disk .*` + want).MatchString(output) {
		t.Error(output)
	}
}

func TestContainerDisk(t *testing.T) {
	withEngine(t)
	dir, err := filepath.Abs(".")
	must(t, cmp.Or(err, os.Chmod(dir, 0o777)))
	for _, limits := range [][2]string{{"write: 1M", ""}, {"", "write: 1M"}} {
		file := write(t, "box.yaml", fmt.Sprintf(`limits: {disk: {%s}}
processes:
  - {name: box, image: "localhost/box:1", limits: {disk: {%s}}, ports: [80], volumes: ["%s:/data"], stop_grace: 0, ready: {stable: 0},
     command: [/bin/sh, -c, '%s count=1000 & exec httpd -f -h /www']}
load: {http: "http://${box.addr}/", rate: 2, warmup: 3s, duration: 4s}`, limits[0], limits[1], dir, "sleep 2 && "+direct("/data/a", "64k")))
		r, rate, output := timed(t, file, "a")
		if rate > 1<<20 || !near(max(r.Resources.Disk.Written, r.Resources.Processes[0].Disk.Written), 1<<20) {
			t.Error(output)
		}
	}
}

func TestDiskCapThatIsLiftedInvalidatesTheRun(t *testing.T) {
	inGuest(t)
	lift := `echo $(cat /sys/block/vda/dev) wbps=max | tee /sys/fs/cgroup/perfcage-[0-9]*/io.max`
	if onV1() {
		lift = `echo $(cat /sys/block/vda/dev) 0 | tee /sys/fs/cgroup/blkio/perfcage-*/blkio.throttle.write_bps_device`
	}
	if _, output := report(t, 3, busy(t, "write: 1M", [3]string{"a", "", lift})); !strings.Contains(output, "from write 1M/s to none") {
		t.Error(output)
	}
}
