// Command benchload is the part of scripts/bench-load that needs Go.
//
//	benchload port                  print a free loopback port
//	benchload grpc PORT             serve gRPC's own health service and reflection
//	benchload streams PORT          serve a WebSocket echo and server-sent events
//	benchload nothing PORT          serve HTTP/2 at nearly no cost
//	benchload site DIR              write a certificate and a JSON reply, for nginx
//	benchload client WORK URL CALLERS SECONDS    be a plain Go client; print how many operations it made
//	benchload sleep RATE SECONDS    pace with time.Sleep; print the p50 and p99 of its lateness, in ns
//	benchload store DIR COUNT       store a run of COUNT made-up samples; print their true p50 and p99, in ns
package main

import (
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/perfcage/perfcage/artifacts"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "port":
		err = port()
	case len(args) == 2 && args[0] == "grpc":
		err = serveGRPC(args[1])
	case len(args) == 2 && args[0] == "streams":
		err = serveStreams(args[1])
	case len(args) == 2 && args[0] == "nothing":
		err = serveNothing(args[1])
	case len(args) == 2 && args[0] == "site":
		err = writeSite(args[1])
	case len(args) == 5 && args[0] == "client":
		err = plainClient(args[1], args[2], positive(args[3]), positive(args[4]))
	case len(args) == 3 && args[0] == "sleep":
		sleep(positive(args[1]), positive(args[2]))
	case len(args) == 3 && args[0] == "store":
		err = store(args[1], positive(args[2]))
	default:
		err = errors.New("usage: benchload port | grpc|streams|nothing PORT | site DIR | client WORK URL CALLERS SECONDS | sleep RATE SECONDS | store DIR COUNT")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func positive(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		log.Fatalf("%q is not a whole number above zero", text)
	}
	return n
}

func port() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	return listener.Close()
}

func serveGRPC(port string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		return err
	}
	server := grpc.NewServer()
	healthpb.RegisterHealthServer(server, health.NewServer())
	reflection.Register(server)
	return server.Serve(listener)
}

func sleep(rate, seconds int) {
	late := make([]time.Duration, rate*seconds)
	start := time.Now()
	for i := range late {
		due := start.Add(time.Duration(i) * time.Second / time.Duration(rate))
		time.Sleep(time.Until(due))
		late[i] = time.Since(due)
	}
	printPercentiles(late)
}

// store writes samples at 100,000 a second under three names. Nearly all their latencies differ,
// and they are out of order as real ones are, so the judge has no short cut.
func store(root string, count int) error {
	const gap = 10 * time.Microsecond
	length, names := time.Duration(count)*gap, []string{"list", "get", "buy"}
	run := &artifacts.Run{
		State: artifacts.Complete, Epoch: time.Now(), Multiplier: 1, Planned: count,
		Cap: artifacts.Cap{Uncapped: true}, Measure: artifacts.Window{End: length + time.Second},
		Scenario: artifacts.Scenario{Name: "stored", Load: artifacts.Load{
			Names: names, Rate: float64(time.Second / gap), Concurrency: 1024, Duration: length, Timeout: time.Minute}},
	}
	w, err := artifacts.Create(root, run)
	if err != nil {
		return err
	}
	random, latencies := rand.New(rand.NewPCG(1, 2)), make([]time.Duration, 0, count)
	for len(latencies) < count && err == nil {
		batch := make([]artifacts.Sample, min(4096, count-len(latencies)))
		for i := range batch {
			seq, late := len(latencies), time.Duration(random.IntN(50_000))
			due, latency := time.Duration(seq)*gap, late+time.Duration(random.ExpFloat64()*5e6)
			batch[i] = artifacts.Sample{Due: due, Sent: due + late, Done: due + latency, Late: late, Seq: uint64(seq), Name: names[seq%3]}
			latencies = append(latencies, latency)
		}
		slices.SortFunc(batch, func(a, b artifacts.Sample) int { return int(a.Done - b.Done) })
		err = w.WriteSamples(batch)
	}
	printPercentiles(latencies)
	return errors.Join(err, w.Close())
}

// printPercentiles sorts, and shares no code with the judge, so that it can check it.
func printPercentiles(values []time.Duration) {
	slices.Sort(values)
	at := func(percent int) int64 { return int64(values[(len(values)*percent+99)/100-1]) }
	fmt.Println(at(50), at(99))
}
