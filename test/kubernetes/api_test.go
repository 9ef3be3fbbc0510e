package kubernetes

import (
	"strings"
	"syscall"
	"testing"
)

const twoPods = `test "$(kubectl get pods -o name | wc -l)" = 2`

// The cluster has no node, so its pods get no further than being made.
func TestTheAPISide(t *testing.T) {
	c := newCluster(t)
	c.write("s.yaml", `load: {rate: 10, duration: 1s, http: {url: "http://127.0.0.1:9/", headers: {X-Token: "${env.TOKEN}"}}}`)
	const usual = "s.yaml --shards 2 --image localhost/perfcage:1"
	t.Run("the manifests are valid, restricted and hold no secret", func(t *testing.T) {
		p := c.run(t, usual+" --dry-run")
		p.expect(0, "completionMode: Indexed", "backoffLimit: 0", "kind: Secret")
		c.write("manifests.yaml", p.stdout.String())
		p.shell("kubectl create --dry-run=server --warnings-as-errors -f manifests.yaml; ! grep sesame manifests.yaml")
	})
	t.Run("a missing permission", func(t *testing.T) {
		c.run(t, usual+" --namespace default").expect(2, "forbidden to create jobs")
	})
	t.Run("a pod that cannot be scheduled", func(t *testing.T) {
		c.run(t, usual).expect(3, "INVALID", "cannot be scheduled: no nodes available")
	})
	t.Run("an interrupt", func(t *testing.T) {
		p := c.run(t, usual)
		p.await(twoPods + ` && kubectl get secrets -o jsonpath='{.items[0].metadata.ownerReferences[0].kind}' | grep Job`)
		if spec := p.shell("kubectl get jobs,pods -o yaml"); strings.Contains(spec, "sesame") || !strings.Contains(spec, "ttlSecondsAfterFinished") {
			t.Error(spec)
		}
		_ = p.cmd.Process.Signal(syscall.SIGINT)
		p.expect(130)
	})
	t.Run("a deadline removes what a killed client left", func(t *testing.T) {
		p := c.run(t, usual)
		p.await(twoPods)
		_ = p.cmd.Process.Signal(syscall.SIGKILL)
		p.shell(`kubectl patch $(kubectl get jobs -o name) -p '{"spec": {"activeDeadlineSeconds": 1, "ttlSecondsAfterFinished": 0}}'`)
		p.await(`test -z "$(kubectl get jobs,pods -o name)"`)
		p.expect(-1)
	})
	t.Run("a quota", func(t *testing.T) {
		c.shell("kubectl create quota none --hard pods=0")
		c.run(t, usual).expect(3, "cannot make its pods", "quota")
	})
}
