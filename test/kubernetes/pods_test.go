package kubernetes

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/test/suite"
)

// addNode boots a guest with a kubelet. Its name is 127.0.0.1, where QEMU passes the API server's calls on to it.
func (c *cluster) addNode() {
	repository, _ := filepath.Abs("../..")
	image, port := strings.TrimSpace(c.shell(repository+"/scripts/build-engine-guest")), freePort(c.t)
	c.shell(fmt.Sprintf(`mkdir -p root/work; cp %s/test/kubernetes/testdata/init perfcage admin.* ca.crt $(command -v kubelet) root/work
		sed -i s/127.0.0.1/10.0.2.2/ root/work/admin.yaml
		cat %s/boot.cpio >initrd; cd root; find . -mindepth 1 | cpio --quiet -o -H newc -R 0:0 >>../initrd`, repository, image))
	c.background(fmt.Sprintf(`qemu-system-x86_64 -accel tcg -smp 1 -m 2560 -nodefaults -no-user-config -display none -serial stdio -no-reboot
		-nic user,model=virtio-net-pci,ipv6=off,hostfwd=tcp:127.0.0.1:%d-:%[1]d -drive file=%s/disk.img,format=raw,if=virtio,snapshot=on -kernel %[2]s/vmlinuz -initrd initrd
		-append 'console=ttyS0 quiet loglevel=1 panic=-1 mitigations=off apparmor=0 cryptomgr.notests PORT=%[1]d'`, port, image))
	c.await("kubectl wait --for=condition=Ready node/127.0.0.1")
	c.await(`test -z "$(kubectl get node -o jsonpath='{.items[0].spec.taints}')"`)
}

func TestPods(t *testing.T) {
	suite.Need(t, "PODS", "qemu-system-x86_64", "cpio")
	c := newCluster(t)
	c.addNode()
	// The rows are several times what a ConfigMap can hold. Emulation proves behaviour, and no latency.
	c.shell(`mkdir -p data perf; { echo id,rest; head -c 2400000 /dev/urandom | base64 -w 800 | cat -n | tr -d ' ' | tr '\t' ,; } >data/rows.csv`)
	scenario := `load: {rate: 3, duration: %s, warmup: 2s, data: ../data/rows.csv, http: "http://10.0.2.15:8080/${env.TOKEN}?${data.id}"}` + "\nslos: [p50 < 10s]"
	c.write("perf/short.yaml", fmt.Sprintf(scenario, "20s"))
	c.write("perf/long.yaml", fmt.Sprintf(scenario, "10m"))
	const image = " --shards 3 --image localhost/perfcage:1"

	t.Run("merged", func(t *testing.T) {
		p := c.run(t, "perf/short.yaml --json"+image)
		p.expect(0, "shard 1/3: short: measuring")
		var r analyze.Report
		if err := json.Unmarshal(p.stdout.Bytes(), &r); err != nil {
			t.Fatal(err)
		}
		var latencies []time.Duration
		numbers := map[string]bool{}
		files, _ := filepath.Glob(filepath.Join(c.dir, r.Dir, "shards/*/samples.csv"))
		for _, file := range files {
			content, _ := os.ReadFile(file)
			for _, row := range strings.Fields(string(content))[1:] {
				cells := strings.Split(row, ",")
				due, _ := strconv.Atoi(cells[0])
				done, _ := strconv.Atoi(cells[2])
				latencies, numbers[cells[6]] = append(latencies, time.Duration(done-due)), true
			}
		}
		slices.Sort(latencies)
		if len(files) != 3 || len(numbers) != 60 || r.Load.OK != 60 || r.Load.P50 != latencies[29] || r.Load.P90 != latencies[53] || r.Load.P99 != latencies[59] {
			t.Errorf("%+v from %v", r.Load, latencies)
		}
		t.Logf("%+v\n%s", r.Shards, &p.stderr)
	})
	t.Run("killed", func(t *testing.T) {
		p := c.run(t, "perf/long.yaml"+image)
		const second = "-l batch.kubernetes.io/job-completion-index=1"
		p.await("kubectl logs " + second + " | grep measuring")
		p.shell("kubectl delete pod --wait=false " + second)
		p.expect(3, "INVALID", "shard 2/3, the pod")
	})
	t.Run("no image", func(t *testing.T) {
		c.run(t, "perf/short.yaml --shards 1 --image localhost/absent:1").expect(3, "cannot pull its image")
	})
}
