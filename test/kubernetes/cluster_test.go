package kubernetes

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfcage/perfcage/test/suite"
)

// A cluster is a control plane on loopback. The guest reaches it at 10.0.2.2.
type cluster struct {
	t        *testing.T
	dir, bin string
	port     int
}

func freePort(t *testing.T) int {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = l.Close() }()
	return l.Addr().(*net.TCPAddr).Port
}

func newCluster(t *testing.T) *cluster {
	suite.Need(t, "KUBERNETES", "openssl")
	repository, _ := filepath.Abs("../..")
	c := &cluster{t: t, dir: t.TempDir(), port: freePort(t)}
	c.bin = strings.TrimSpace(c.shell(repository + "/scripts/install-deps.d/kubernetes.sh --print"))
	c.shell(`cd ` + repository + `; CGO_ENABLED=0 go build -ldflags=-s -o $OLDPWD ./cmd/perfcage; cp -r deploy $OLDPWD; cd $OLDPWD
		key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'
		openssl req -x509 $key -subj /CN=ca -keyout ca.key -out ca.crt
		openssl genrsa -out accounts.key 2048
		for user in admin/O=system:masters tester; do
			openssl req -x509 $key -subj /CN=$user -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE \
				-addext subjectAltName=IP:127.0.0.1,IP:10.0.2.2 -keyout ${user%/*}.key -out ${user%/*}.crt
		done`)
	for _, user := range []string{"admin", "tester"} {
		c.write(user+".yaml", fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: here
contexts: [{name: here, context: {cluster: c, user: u, namespace: load}}]
clusters: [{name: c, cluster: {server: "https://127.0.0.1:%d", certificate-authority: ca.crt}}]
users: [{name: u, user: {client-certificate: %s.crt, client-key: %[2]s.key}}]
`, c.port, user))
	}
	etcd := fmt.Sprint("http://127.0.0.1:", freePort(t))
	c.background(fmt.Sprintf("etcd --unsafe-no-fsync --listen-client-urls %s --advertise-client-urls %[1]s --listen-peer-urls http://127.0.0.1:%d", etcd, freePort(t)))
	c.background(fmt.Sprintf(`kube-apiserver --etcd-servers %s --bind-address 127.0.0.1 --secure-port %d --advertise-address 10.0.2.2 --endpoint-reconciler-type none
		--tls-cert-file admin.crt --tls-private-key-file admin.key --client-ca-file ca.crt --authorization-mode RBAC --service-cluster-ip-range 10.79.0.0/24
		--service-account-key-file accounts.key --service-account-signing-key-file accounts.key --service-account-issuer perfcage
		--kubelet-client-certificate admin.crt --kubelet-client-key admin.key --kubelet-preferred-address-types Hostname`, etcd, c.port))
	c.await("kubectl get --raw /readyz")
	c.background("kube-controller-manager --kubeconfig admin.yaml --leader-elect=false --secure-port 0 --node-monitor-grace-period 10m")
	c.background("kube-scheduler --kubeconfig admin.yaml --leader-elect=false --secure-port 0")
	c.shell(`kubectl create namespace load; kubectl label namespace load pod-security.kubernetes.io/enforce=restricted
		kubectl create -f deploy/role.yaml; kubectl create rolebinding tester --role perfcage --user tester`)
	c.await("kubectl get serviceaccount default")
	return c
}

func (c *cluster) write(name, content string) {
	if err := os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o644); err != nil {
		c.t.Fatal(err)
	}
}

func (c *cluster) command(script string) *exec.Cmd {
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), "PATH="+c.dir+":"+c.bin+":"+os.Getenv("PATH"), "KUBECONFIG="+c.dir+"/admin.yaml", "KUBECACHEDIR="+c.dir+"/cache")
	return cmd
}

func (c *cluster) shell(script string) string {
	c.t.Helper()
	out, err := c.command(script).CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// background runs a program until the test ends, and shows the end of its log if that failed.
func (c *cluster) background(line string) {
	words, t := strings.Fields(line), c.t
	cmd := c.command("exec " + strings.Join(words, " ") + " >" + words[0] + ".log 2>&1")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if log, _ := os.ReadFile(filepath.Join(c.dir, words[0]+".log")); t.Failed() {
			t.Logf("%s: %s", words[0], log[max(0, len(log)-1500):])
		}
	})
}

func (c *cluster) await(script string) {
	c.t.Helper()
	for began := time.Now(); c.command(script).Run() != nil; time.Sleep(300 * time.Millisecond) {
		if time.Since(began) > 5*time.Minute {
			c.t.Fatalf("waited in vain for: %s", script)
		}
	}
}

// A client is perfcage, as a user who has only the Role.
type client struct {
	*cluster
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

func (c *cluster) run(t *testing.T, arguments string) *client {
	own := *c
	own.t = t
	p := &client{cluster: &own, cmd: c.command("KUBECONFIG=tester.yaml TOKEN=sesame-open exec perfcage run --kubernetes " + arguments)}
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.cmd.Process.Signal(syscall.SIGKILL) })
	return p
}

// expect also checks that nothing of the run is left.
func (p *client) expect(code int, texts ...string) {
	p.t.Helper()
	_ = p.cmd.Wait()
	output := p.stdout.String() + p.stderr.String()
	for _, text := range append(texts, "") {
		if p.cmd.ProcessState.ExitCode() != code || !strings.Contains(output, text) {
			p.t.Fatalf("want exit code %d and %q; got %v:\n%s", code, text, p.cmd.ProcessState, output)
		}
	}
	if left := p.shell("kubectl get jobs,pods -o name"); left != "" {
		p.t.Errorf("left behind: %s", left)
	}
	p.await(`test -z "$(kubectl get secrets -o name)"`)
}
