package system

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/perfcage/perfcage/internal/system/relay"
)

// plantedSecret is in every password, literal, value and header that these tests send.
const plantedSecret = "opensesame"

// A wiretap passes connections on, and counts how often each stream of bytes went by.
type wiretap struct {
	net.Listener
	copying sync.WaitGroup
	mu      sync.Mutex
	streams map[string]int
}

func listenOnLoopback(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func newWiretap(t *testing.T, to string) *wiretap {
	w := &wiretap{Listener: listenOnLoopback(t), streams: map[string]int{}}
	pass := func(direction string, dst, src net.Conn) {
		var seen strings.Builder
		_, _ = io.Copy(dst, io.TeeReader(src, &seen))
		_ = dst.(*net.TCPConn).CloseWrite()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.streams[direction+seen.String()]++
	}
	w.copying.Go(func() {
		for caller, err := w.Accept(); err == nil; caller, err = w.Accept() {
			callee, err := net.Dial("tcp", to)
			if err != nil {
				t.Error(err)
				return
			}
			t.Cleanup(func() { _, _ = caller.Close(), callee.Close() })
			w.copying.Go(func() { pass(">", callee, caller) })
			w.copying.Go(func() { pass("<", caller, callee) })
		}
	})
	return w
}

// throughRelay has a client reach addr through a relay with a wiretap on either side, and checks the calls.
// A count of -1 stands for any above 0, and the name "*" allows other calls.
func throughRelay(t *testing.T, addr string, client func(port string), want map[string]int) {
	t.Helper()
	var mu sync.Mutex
	got, behind := map[string]int{}, newWiretap(t, addr)
	r, err := relay.Listen("127.0.0.1:0", relay.Config{To: behind.Addr().String(), Seen: func(c relay.Call) {
		mu.Lock()
		defer mu.Unlock()
		got[c.Protocol+" "+c.Name+map[bool]string{true: " failed"}[c.Failed]]++
		if strings.Contains(strings.ToLower(fmt.Sprint(c)), plantedSecret) || c.End.Before(c.Start) || c.Start.IsZero() {
			t.Errorf("%+v", c)
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	before := newWiretap(t, r.Addr())
	client(portOf(before))
	for _, w := range []*wiretap{before, behind} {
		_ = w.Close()
		w.copying.Wait()
	}
	r.Close()
	if !maps.Equal(before.streams, behind.streams) {
		t.Error("the bytes on the two sides of the relay differ")
	}
	same := want["*"] != 0 || len(got) == len(want)
	for name, n := range want {
		same = same && (name == "*" || got[name] == n || n == -1 && got[name] > 0)
	}
	if !same {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func portOf(l net.Listener) string { return fmt.Sprint(l.Addr().(*net.TCPAddr).Port) }

// shellClient returns a client that runs a script, with $PORT and $SECRET set.
func (s *sandbox) shellClient(script string) func(string) {
	return func(port string) {
		s.t.Helper()
		s.startProgram("env", "PORT="+port, "SECRET="+plantedSecret, "bash", "-ec", script).wait().expect(0)
	}
}

// shellServer runs a script that serves on $PORT, in a folder of its own and never as root, until the test ends.
func (s *sandbox) shellServer(script, readyLine string) (addr string) {
	free := listenOnLoopback(s.t.(*testing.T))
	_ = free.Close()
	command := []string{"PORT=" + portOf(free), "SECRET=" + plantedSecret, "bash", "-ec", "mkdir server; cd server; " + script}
	if os.Geteuid() == 0 {
		if err := os.Chmod(s.Dir, 0o777); err != nil {
			s.t.Fatal(err)
		}
		command = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env"}, command...)
	}
	j := s.startProgram("env", command...)
	j.await("the server", func() bool { return strings.Contains(j.Stdout.String()+j.Stderr.String(), readyLine) })
	s.t.Cleanup(func() {
		j.signal(syscall.SIGTERM)
		j.wait()
	})
	return free.Addr().String()
}

func TestRelayBetweenPostgreSQLAndItsClients(t *testing.T) {
	s := newSandbox(t, "psql", "pgbench", "pg_config")
	addr := s.shellServer(`PATH=$(pg_config --bindir):$PATH; echo $SECRET >password
		initdb -D data -U u --pwfile password --auth scram-sha-256 --no-locale --no-sync
		exec postgres -D data -h 127.0.0.1 -p $PORT -k '' -F`, "ready to accept")
	const login = `export PGHOST=127.0.0.1 PGPORT=$PORT PGUSER=u PGDATABASE=postgres PGPASSWORD=$SECRET; `
	throughRelay(t, addr, s.shellClient(login+`psql -X <<-SQL
		CREATE TABLE t (a int, b text);
		INSERT INTO t VALUES (1, '$SECRET'), (2, \$\$$SECRET\$\$);
		\copy t FROM PROGRAM 'seq -f %g,$SECRET 50000' CSV
		LISTEN news;
		NOTIFY news, '$SECRET';
		SELECT * FROM t WHERE b = '$SECRET' \g /dev/null
		SELECT '$SECRET'::int;
		SQL
		! PGPASSWORD=wrong psql -c ''`), map[string]int{
		"postgresql connect": 1, "postgresql connect failed": 1, "postgresql CREATE TABLE t (a int, b text)": 1,
		"postgresql INSERT INTO t VALUES (?)": 1, "postgresql COPY t FROM STDIN CSV": 1, "postgresql LISTEN news": 1,
		"postgresql NOTIFY news, ?": 1, "postgresql SELECT * FROM t WHERE b = ?": 1, "postgresql SELECT ?::int failed": 1,
	})
	s.write("bench.sql", "\\set n random(-9, 9)\nSELECT 1 + :n;\n\\startpipeline\nSELECT abs(:n);\nSELECT abs(:n);\nSELECT now();\n\\endpipeline\n")
	for _, mode := range []string{"prepared", "extended"} {
		throughRelay(t, addr, s.shellClient(login+"pgbench -n -c 2 -t 50 -f bench.sql -M "+mode), map[string]int{
			"postgresql connect": 3, "postgresql SELECT ? + ?": 100, "postgresql SELECT abs(?)": 200, "postgresql SELECT now()": 100,
		})
	}
}

func TestRelayBetweenMariaDBAndItsClients(t *testing.T) {
	s := newSandbox(t, "mariadb", "/usr/sbin/mariadbd", "/usr/bin/python3")
	addr := s.shellServer(`exec /usr/sbin/mariadbd --no-defaults --datadir=$PWD --tmpdir=$PWD --socket=socket --skip-grant-tables \
		--bind-address=127.0.0.1 --port=$PORT --skip-innodb --default-storage-engine=MyISAM`, "ready for connections")
	const client = `mariadb --no-defaults -h 127.0.0.1 -P $PORT -u u -p$SECRET --skip-ssl `
	throughRelay(t, addr, s.shellClient(`seq -f "%g,$SECRET" 50000 >rows; `+client+`--force --local-infile >/dev/null <<-SQL
		CREATE DATABASE d;
		CREATE TABLE d.t (a int, b text);
		INSERT INTO d.t VALUES (1, "$SECRET"), (2, 'it\\'s $SECRET');
		LOAD DATA LOCAL INFILE 'rows' INTO TABLE d.t FIELDS TERMINATED BY ',';
		SELECT * FROM d.t;
		SELECT "$SECRET" FROM d.none;
		SQL`), map[string]int{
		"mysql connect": 1, "mysql CREATE DATABASE d": 1, "mysql CREATE TABLE d.t (a int, b text)": 1, "mysql INSERT INTO d.t VALUES (?)": 1,
		"mysql LOAD DATA LOCAL INFILE ? INTO TABLE d.t FIELDS TERMINATED BY ?": 1, "mysql SELECT * FROM d.t": 1,
		"mysql SELECT ? FROM d.none failed": 1,
	})
	throughRelay(t, addr, s.shellClient(client+`--compress -e "SELECT '$SECRET'"`), map[string]int{"mysql connect": 1, "tcp round trip": -1, "*": 1})
	s.write("client.py", `import importlib, os, sys
db = importlib.import_module(sys.argv[1]).connect(
    host="127.0.0.1", port=int(os.environ["PORT"]), user="u", password=os.environ["SECRET"], client_flag=1 << 16)
cursor = db.cursor()
for i in range(20):
    cursor.execute("SELECT a FROM d.t WHERE b = %s", ("'\"\\" + os.environ["SECRET"],))
db.ping()
cursor.execute("SELECT 1; DO 2; SELECT 3")
while cursor.nextset():
    pass
db.close()
`)
	for _, driver := range []string{"MySQLdb", "pymysql"} {
		throughRelay(t, addr, s.shellClient("/usr/bin/python3 client.py "+driver), map[string]int{
			"mysql connect": 1, "mysql SELECT a FROM d.t WHERE b = ?": 20, "mysql SELECT ?; DO ?; SELECT ?": 1, "*": 1,
		})
	}
}

func TestRelayBetweenRedisAndItsClient(t *testing.T) {
	s := newSandbox(t, "redis-cli", "redis-check-rdb")
	addr := s.shellServer(`cp "$(command -v redis-check-rdb)" redis-server # it goes by its name
		exec ./redis-server --bind 127.0.0.1 --port $PORT --save '' --requirepass $SECRET`, "Ready to accept")
	throughRelay(t, addr, s.shellClient(`cli="redis-cli -p $PORT -a $SECRET"
		$cli SET session:$SECRET $SECRET
		$cli -3 -r 5 HGETALL user:$SECRET@example.com:cart
		$cli INCR session:$SECRET
		seq -f "RPUSH jobs $SECRET%g" 5000 | $cli --pipe`), map[string]int{
		"redis connect": 4, "redis AUTH": 4, "redis HELLO": 1, "redis SET session:*": 1, "redis HGETALL user:*:cart": 5,
		"redis INCR session:* failed": 1, "redis RPUSH jobs": 5000, "redis ECHO": 1,
	})
}

func TestRelayBetweenCurlAndAServer(t *testing.T) {
	s := newSandbox(t, "curl")
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); r.URL.Path == "/broken" {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, strings.Repeat(plantedSecret, 100_000))
	})
	plain, secure := httptest.NewUnstartedServer(handler), httptest.NewTLSServer(handler)
	plain.Config.Protocols = new(http.Protocols)
	plain.Config.Protocols.SetHTTP1(true)
	plain.Config.Protocols.SetUnencryptedHTTP2(true)
	plain.Start()
	defer plain.Close()
	defer secure.Close()
	const curl = `curl="curl -q -sS --noproxy 127.0.0.1 -u u:$SECRET" at=127.0.0.1:$PORT; exec >/dev/null; `
	for _, version := range []string{"--http1.0", "--http1.1", "--http2-prior-knowledge"} {
		throughRelay(t, plain.Listener.Addr().String(), s.shellClient(curl+`curl="$curl `+version+`"
			$curl "$at/items/7?key=$SECRET"; $curl -I $at/tokens/$SECRET; seq 300000 | $curl --data-binary @- $at/broken`),
			map[string]int{"http connect": 3, "http GET /items/*": 1, "http HEAD /tokens/*": 1, "http POST /broken failed": 1})
	}
	throughRelay(t, secure.Listener.Addr().String(), s.shellClient(curl+`$curl -k "https://$at/items/[1-5]"`),
		map[string]int{"tls connect": 1, "tls round trip": -1})
}

func TestRelayBetweenGRPCPeers(t *testing.T) {
	newSandbox(t)
	listener, server := listenOnLoopback(t), grpc.NewServer()
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	throughRelay(t, listener.Addr().String(), func(port string) {
		conn, err := grpc.NewClient("passthrough:///127.0.0.1:"+port, grpc.WithTransportCredentials(insecure.NewCredentials()))
		if err != nil {
			t.Fatal(err)
		}
		client := grpc_health_v1.NewHealthClient(conn)
		if watch, err := client.Watch(t.Context(), &grpc_health_v1.HealthCheckRequest{}); err == nil {
			_, _ = watch.Recv()
		}
		var calling sync.WaitGroup
		for i := range 100 {
			calling.Go(func() {
				_, _ = client.Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: strings.Repeat(plantedSecret, i%2)})
			})
		}
		calling.Wait()
		_ = conn.Close()
	}, map[string]int{
		"grpc connect": 1, "grpc grpc.health.v1.Health/Check": 50, "grpc grpc.health.v1.Health/Check failed": 50,
		"grpc grpc.health.v1.Health/Watch failed": 1,
	})
}
