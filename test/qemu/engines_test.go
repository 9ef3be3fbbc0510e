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
	image := strings.TrimSpace(command(t, "../..", "scripts/build-engine-guest"))
	initrd := pack(t, filepath.Join(image, "boot.cpio"), func(work string) {
		example := filepath.Join(work, "example")
		if err := os.CopyFS(example, os.DirFS("../../scenarios/examples/compose")); err != nil {
			t.Fatal(err)
		}
		command(t, "../..", "env", "CGO_ENABLED=0", "go", "build", "-ldflags=-s", "-o", filepath.Join(example, "shop"), "./scenarios/examples/compose")
	})
	for i, guest := range []string{"systemd-docker", "systemd-docker-more", "v2-docker", "v1-docker", "systemd-podman", "systemd-rootless"} {
		t.Run(guest, func(t *testing.T) {
			if i > 0 {
				suite.Need(t, "ENGINES")
			}
			t.Parallel()
			runGuest(t, image, initrd, guest, "2048")
		})
	}
}
