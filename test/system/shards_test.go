package system

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
)

// recorder is a target that keeps what it is asked for.
type recorder struct {
	*httptest.Server
	mu      sync.Mutex
	seen    []string
	parents []string
}

func newRecorder(t *testing.T) *recorder {
	r := &recorder{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.seen, r.parents = append(r.seen, request.URL.String()), append(r.parents, request.Header.Get("Traceparent"))
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *recorder) take() (seen []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	seen, r.seen = slices.Sorted(slices.Values(r.seen)), nil
	return seen
}

// startShards keeps the i-th under folder/i.
func (s *sandbox) startShards(file, folder string, n int) (jobs []*job) {
	at := time.Now().Add(1500 * time.Millisecond).Format(time.RFC3339Nano)
	for i := 1; i <= n; i++ {
		jobs = append(jobs, s.start("run", file, "--shard", fmt.Sprint(i, "/", n), "--start-at", at, "--artifacts", fmt.Sprint(folder, "/", i)))
	}
	return jobs
}

func (s *sandbox) shards(file, folder string, n int) {
	for _, j := range s.startShards(file, folder, n) {
		j.wait().expect(0, "PARTIAL")
	}
}

func (s *sandbox) samples(dir string) (all []artifacts.Sample) {
	run, err := artifacts.Open(filepath.Join(s.Dir, dir))
	if err != nil || run.Samples(func(x artifacts.Sample) { all = append(all, x) }) != nil {
		s.t.Fatal(dir, err)
	}
	slices.SortFunc(all, func(a, b artifacts.Sample) int { return int(a.Seq) - int(b.Seq) })
	return all
}

func TestShardsSendExactlyWhatOneGeneratorWould(t *testing.T) {
	for name, load := range map[string]string{
		"poisson": `{rate: 200, arrival: poisson, seed: 7, warmup: 200ms, duration: 500ms, data: rows.csv, mix: [{name: a, http: "URL/a/${data.n}"}, {name: b, weight: 2, http: "URL/b/${var.seq}"}]}`,
		"users":   `{concurrency: 4, count: 50, warmup: 0s, users: {count: 7, data: rows.csv, login: [{http: "URL/login/${data.n}"}]}, http: "URL/${var.seq}"}`,
	} {
		t.Run(name, func(t *testing.T) {
			s, target := newSandbox(t), newRecorder(t)
			s.shell("(echo n; seq 500) >rows.csv")
			s.write("s.yaml", "slos: [p50 < 1s]\nload: "+strings.ReplaceAll(load, "URL", target.URL))
			whole := s.run("run", "--json", "s.yaml").report(0)
			want := target.take()
			s.shards("s.yaml", "parts", 3)
			merged := s.run("merge", "--json", "parts").report(0)
			if got := target.take(); !slices.Equal(got, want) || merged.Load.OK != whole.Load.OK || len(merged.Shards) != 3 {
				t.Errorf("the shards sent\n%v\nand one generator\n%v", got, want)
			}
			one, all := s.samples(whole.Dir), s.samples(merged.Dir)
			var latencies []time.Duration
			for i, x := range all {
				off := (x.Due - all[0].Due - (one[i].Due - one[0].Due)).Abs()
				if x.Seq != one[i].Seq || x.Name != one[i].Name || name == "poisson" && off > 0 {
					t.Fatalf("%+v, %s off %+v", x, off, one[i])
				}
				latencies = append(latencies, x.Done-x.Due)
			}
			slices.Sort(latencies)
			if n := len(latencies); merged.Load.P50 != latencies[(n-1)/2] || merged.Load.P99 != latencies[(99*n+99)/100-1] {
				t.Errorf("%+v", merged.Load)
			}
		})
	}
}

func TestAShardThatIsAmissIsNamedAndNoPass(t *testing.T) {
	s, target := newSandbox(t), newRecorder(t)
	s.write("s.yaml", fmt.Sprintf("load: {rate: 100, warmup: 0s, duration: 1500ms, http: %q}\nslos: [throughput > 80/s]", target.URL))
	s.write("other.yaml", fmt.Sprintf("name: s\nload: {rate: 100, warmup: 0s, duration: 100ms, http: %q}", target.URL+"/other"))
	s.shards("s.yaml", "good", 2)
	s.run("merge", "good/1", "good/2").expect(0, "2/2")
	s.run("summary", "good/1/s").expect(3, "perfcage merge")
	s.run("merge", "good/1").expect(3, "shard 2/2 is missing")
	s.run("check", "_artifacts/s").expect(3, "shard 2/2 is missing")
	s.run("merge", "good", "good/2").expect(3, "shard 2/2 is repeated")
	s.run("run", "other.yaml", "--shard", "2/2", "--artifacts", "foreign").expect(0)
	s.run("merge", "good/1", "foreign").expect(3, "from another scenario")
	s.run("run", "s.yaml", "--shard", "2/2", "--artifacts", "late", "--start-at", "2020-01-01").expect(0, "after the time to start")
	s.run("merge", "good/1", "late").expect(3, "shard 2/2 was late")

	jobs := s.startShards("s.yaml", "starved", 2)
	jobs[1].await("its load", func() bool {
		samples, _ := os.ReadFile(filepath.Join(s.Dir, "starved/2/s/latest/samples.csv"))
		return strings.Contains(string(samples), ",ok,")
	})
	jobs[1].signal(syscall.SIGSTOP)
	jobs[0].wait()
	jobs[1].signal(syscall.SIGCONT)
	jobs[1].wait()
	s.run("merge", "starved").expect(3, "shard 2/2 was starved")

	s.shell("sed -i '$d' good/2/s/latest/samples.csv")
	s.run("merge", "good").expect(3, "shard 2/2 is cut off")
}

func TestWhatCannotBeShardedIsToldSo(t *testing.T) {
	s := newSandbox(t)
	s.write("caged.yaml", `{processes: [{name: api, command: sleep 1}], load: {rate: 1, count: 1, http: "http://${api.addr}/"}}`)
	s.write("s.yaml", `load: {concurrency: 2, count: 9, http: "http://127.0.0.1:9/"}`)
	for args, want := range map[string]string{
		"caged.yaml --shard 1/2": "cannot be sharded", "caged.yaml --kubernetes --shards 2 --image x --dry-run": "cannot be sharded",
		"s.yaml --shard 1/3": "too little for 3 shards", "s.yaml --shard 0/2": "counting from 1", "s.yaml --shard 3/2": "no shard 3 of 2",
		"s.yaml --shards 2": "goes with --kubernetes", "s.yaml --kubernetes": "needs --shards and --image",
	} {
		s.run(append([]string{"run"}, strings.Fields(args)...)...).expect(2, want)
	}
	s.run("merge", ".").expect(2, "holds no shard")
}

func TestACollectorsSpansJoinTheShardsOperations(t *testing.T) {
	s, target := newSandbox(t), newRecorder(t)
	s.write("s.yaml", fmt.Sprintf("trace: true\nload: {rate: 100, warmup: 100ms, duration: 400ms, http: %q}\nslos: [span(query).p50 < 1ms]", target.URL))
	s.shards("s.yaml", "parts", 2)
	s.run("merge", "parts").expect(3, "span(query)")
	rows := "trace_id,span_id,parent_id,service,name,start_ns,duration_ns\n"
	for _, parent := range target.parents {
		ids := strings.Split(parent, "-")
		rows += fmt.Sprintf("%s,00000000000000aa,%s,db,query,%d,5000000\n", ids[1], ids[2], time.Now().UnixNano())
	}
	var r analyze.Report
	s.run("merge", "--json", "parts", "--spans", s.write("spans.csv", rows)).expect(1).decode(&r)
	if r.SLOs[0].N != 40 || r.Coverage.Share != 1 {
		t.Errorf("%+v, %+v", r.SLOs, r.Coverage)
	}
	var alone analyze.SpanReport
	if s.run("analyze", "--json", r.Dir).expect(0).decode(&alone); alone.Spans != r.Spans.Spans {
		t.Errorf("analyze sees %d spans, and the report %d", alone.Spans, r.Spans.Spans)
	}
}

func TestShardsOfAClosedLoopSendEachRowOnceAfterAWarmUp(t *testing.T) {
	s, target := newSandbox(t), newRecorder(t)
	s.shell("(echo n; seq 90) >rows.csv")
	s.write("s.yaml", fmt.Sprintf(`load: {concurrency: 3, warmup: 200ms, count: 90, data: rows.csv, http: "%s/${data.n}"}`, target.URL))
	s.shards("s.yaml", "parts", 3)
	all := s.samples(s.run("merge", "--json", "parts").report(0).Dir)
	if len(all) != 90 || all[89].Seq-all[0].Seq != 89 {
		t.Errorf("%d operations, from %+v", len(all), all[0])
	}
}

func TestOnlyAnEarlierAttemptAtTheSameLoadIsLeftOutOfAFolder(t *testing.T) {
	s, target := newSandbox(t), newRecorder(t)
	flow := func(path string) string {
		return s.write("s.yaml", fmt.Sprintf(`load: {rate: 100, warmup: 0s, count: 10, flow: [{http: "%s/"}, {http: "%[1]s/%s"}]}`, target.URL, path))
	}
	s.shards(flow("a"), "parts", 2)
	s.run("merge", "parts").expect(0)
	s.shell("mkdir copied; cp -RL parts/1/s copied/1; cp -RL parts/2/s copied/2")
	copies, _ := filepath.Glob(filepath.Join(s.Dir, "copied/*/*"))
	s.run(append([]string{"merge"}, copies...)...).expect(0)
	s.shards("s.yaml", "parts", 2)
	s.run("merge", "parts").expect(0, "left out, as an earlier attempt")
	s.run("run", flow("b"), "--shard", "2/2", "--artifacts", "parts/3").expect(0)
	s.run("merge", "parts").expect(3, "is from another scenario")
	s.run("merge", "parts/1/s/latest", "parts/3").expect(3, "differs in what it sends")
}

func TestShardsMustHaveTheSameVariables(t *testing.T) {
	s, target := newSandbox(t), newRecorder(t)
	s.write("s.yaml", fmt.Sprintf(`load: {rate: 100, count: 4, http: "%s/${env.TENANT}"}`, target.URL))
	for n, tenant := range []string{"acme", "other"} {
		s.Env = append(s.Env, "TENANT="+tenant)
		s.run("run", "s.yaml", "--shard", fmt.Sprint(n+1, "/2"), "--artifacts", "parts").expect(0)
	}
	s.run("merge", "parts").expect(3, "differs in the value of TENANT")
}
