package system

import (
	"regexp"
	"syscall"
	"testing"

	"github.com/perfcage/perfcage/analyze"
)

// deploy starts one role of the reference cluster on a port of its own choosing, and returns its address.
func deploy(s *sandbox, role string, flags ...string) (*job, string) {
	s.t.Helper()
	j := s.startProgram(binary(s.t, "./cmd/cluster"), append([]string{role, "-listen", "127.0.0.1:0"}, flags...)...)
	serving := regexp.MustCompile(role + ` serving address=(\S+)\s`)
	j.await(role, func() bool { return serving.MatchString(j.Stderr.String()) })
	return j, serving.FindStringSubmatch(j.Stderr.String())[1]
}

func TestClusterLoadDrivesADeployedCluster(t *testing.T) {
	s := newSandbox(t, "go")
	etcd, etcdAddr := deploy(s, "etcd", "-dir", "data")
	coordinator, coordinatorAddr := deploy(s, "coordinator", "-etcd", etcdAddr)
	worker, workerAddr := deploy(s, "worker", "-etcd", etcdAddr, "-coordinator", coordinatorAddr)
	load := func(flags ...string) outcome {
		return s.startProgram(binary(t, "./cmd/cluster"), append([]string{"load", "-n", "10", "-c", "2"}, flags...)...).wait()
	}

	var report analyze.Report
	load("-coordinator", coordinatorAddr, "-mode", "s5_plugin", "-json").expect(0).decode(&report)
	if report.Load.OK != 10 {
		t.Errorf("got %+v, want 10 checked results", report.Load)
	}
	load("-coordinator", coordinatorAddr, "-slo", "p50 < 1us").expect(1, "MISSED")
	load("-coordinator", coordinatorAddr, "-slo", "p50 < fast").expect(2, "fast")
	load("-coordinator", workerAddr).expect(3, "the coordinator at "+workerAddr)

	for _, role := range []*job{worker, coordinator, etcd} {
		role.signal(syscall.SIGTERM)
		role.wait().expect(0)
	}
}
