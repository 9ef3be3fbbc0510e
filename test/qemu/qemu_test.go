package qemu

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/test/suite"
)

func TestGuests(t *testing.T) {
	suite.Need(t, "QEMU", "qemu-system-x86_64", "/usr/bin/git", "cpio", "apt-get", "dpkg-deb")
	image := strings.TrimSpace(command(t, "../..", "scripts/build-guest"))
	initrd := pack(t, filepath.Join(image, "root.cpio"), func(work string) {
		command(t, "../..", "go", "test", "-c", "-vet=off", "-ldflags=-s", "-o", work, "./internal/system/proc", "./internal/system/cgroup")
	})
	for _, guest := range []string{"v2", "systemd", "v1"} {
		t.Run(guest, func(t *testing.T) {
			t.Parallel()
			runGuest(t, image, initrd, guest, "1024")
		})
	}
}

// runGuest makes a subtest of each case in the guest's script.
func runGuest(t *testing.T, image, initrd, guest, megabytes string) {
	script, err := os.ReadFile("testdata/" + guest + ".sh")
	if err != nil {
		t.Fatal(err)
	}
	options := []string{"-m", megabytes, "-drive", "file=" + filepath.Join(image, "disk.img") + ",format=raw,if=virtio,snapshot=on"}
	console := boot(t, filepath.Join(image, "vmlinuz"), initrd, guest, options)
	for _, check := range regexp.MustCompile(`(?m)^check (\S+)`).FindAllStringSubmatch(string(script), -1) {
		if !strings.Contains(console, "@@ begin "+check[1]+"\n") {
			t.Fatalf("%s never began; the console ends:\n%s", check[1], console[max(0, len(console)-3000):])
		}
		t.Run(check[1], func(t *testing.T) { judge(t, console, check[1]) })
	}
}

// judge finds a case's outcome on the console. One that never ended has failed.
func judge(t *testing.T, console, name string) {
	name = regexp.QuoteMeta(name)
	match := regexp.MustCompile(`(?s)@@ begin ` + name + `\n(.*)@@ end ` + name + ` (\d+) (\d+)\n`).FindStringSubmatch(console)
	switch {
	case match == nil:
		t.Errorf("no outcome; the console ends:\n%s", console[max(0, len(console)-3000):])
	case match[2] != "0":
		t.Errorf("exit status %s:\n%s", match[2], match[1])
	default:
		t.Logf("%s s:\n%s", match[3], match[1])
	}
}

// pack adds our binaries and scripts to an archive. The kernel unpacks one archive after the other.
func pack(t *testing.T, archive string, more func(work string)) string {
	dir := t.TempDir()
	work := filepath.Join(dir, "root", "work")
	if err := os.CopyFS(work, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	// The image has this host's C library, so a build with cgo serves too.
	command(t, "../..", "go", "build", "-ldflags=-s", "-o", work, "./cmd/perfcage")
	command(t, "../..", "go", "test", "-c", "-vet=off", "-ldflags=-s", "-o", work, "./test/qemu/guest")
	command(t, work, "cp", "/usr/bin/git", ".") // all that is used of it is built in
	more(work)
	if !strings.HasSuffix(archive, "boot.cpio") { // which has a first process of its own
		command(t, filepath.Dir(work), "ln", "-s", "work/init", "init")
	}
	command(t, filepath.Dir(work), "sh", "-ec", `chmod -R 755 work; cat "$0" >../initrd; find . -mindepth 1 | cpio --quiet -o -H newc -R 0:0 >>../initrd`, archive)
	return filepath.Join(dir, "initrd")
}

// boot returns what the guest wrote to its console. It has no network device.
func boot(t *testing.T, kernel, initrd, guest string, options []string) string {
	// go test's own timeout would leave the emulator running, and lose the console.
	limit := 20 * time.Minute
	if deadline, ok := t.Deadline(); ok {
		limit = min(limit, time.Until(deadline)-5*time.Second)
	}
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	console, err := exec.CommandContext(ctx, "qemu-system-x86_64", append(options, "-accel", "tcg", "-smp", "1",
		"-nodefaults", "-no-user-config", "-display", "none", "-nic", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", kernel, "-initrd", initrd,
		"-append", "console=ttyS0 quiet loglevel=1 panic=-1 mitigations=off apparmor=0 cryptomgr.notests GUEST="+guest)...).CombinedOutput()
	if err != nil {
		t.Errorf("qemu: %v", err)
	}
	return strings.ReplaceAll(string(console), "\r", "")
}

func command(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}
