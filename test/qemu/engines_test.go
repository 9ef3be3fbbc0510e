package qemu

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/test/suite"
)

// TestEngines runs real container engines, each in a guest of its own. All but the first are slow, and left to scripts/test-engines.
func TestEngines(t *testing.T) {
	suite.Need(t, "QEMU", "qemu-system-x86_64", "cpio", "apt-get", "dpkg-deb")
	for i, name := range []string{
		"systemd-docker", "systemd-docker-more", "systemd-docker-compose", "v2-docker", "v1-docker", "systemd-podman", "systemd-rootless",
		"newest-systemd-docker", "newest-systemd-docker-more", "newest-systemd-docker-compose", "newest-systemd-podman",
	} {
		t.Run(name, func(t *testing.T) {
			if i > 0 {
				suite.Need(t, "ENGINES")
			}
			build := []string{"scripts/build-engine-guest"}
			guest, newest := strings.CutPrefix(name, "newest-")
			if newest {
				build = append(build, "newest")
			}
			image := strings.TrimSpace(command(t, "../..", build...))
			t.Parallel()
			runGuest(t, image, packExample(t, image), guest, "2048")
		})
	}
}

// packExample is pack with the compose example, and its program built.
func packExample(t *testing.T, image string) string {
	return pack(t, filepath.Join(image, "boot.cpio"), func(work string) {
		example := filepath.Join(work, "example")
		if err := os.CopyFS(example, os.DirFS("../../scenarios/examples/compose")); err != nil {
			t.Fatal(err)
		}
		command(t, "../..", "env", "CGO_ENABLED=0", "go", "build", "-ldflags=-s", "-o", filepath.Join(example, "shop"), "./scenarios/examples/compose")
	})
}
