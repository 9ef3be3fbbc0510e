// Subject is an HTTP service whose cost is known, for checking compare, capacity and fit against.
package main

import (
	"bytes"
	"context"
	"flag"
	"log"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

var (
	listen     = flag.String("listen", "", "address")
	work       = flag.Int("work", 0, "thousands of dependent multiplications for each request")
	extra      = flag.Int("extra", 0, "more of the same, in a span and a function of their own")
	wait       = flag.Duration("wait", 0, "time for which each request sleeps")
	lock       = flag.Duration("lock", 0, "time for which each request holds the one lock")
	background = flag.Bool("background", false, "spin on one core, with or without requests")
	stallEvery = flag.Int64("stall-every", 0, "one request in so many takes 30 ms more")
	failEvery  = flag.Int64("fail-every", 0, "one request in so many fails")
	hold       = flag.Int("hold", 0, "MiB of memory to keep")
	leak       = flag.Int("leak", 0, "KiB of memory that each request keeps for good")

	requests atomic.Int64
	sink     atomic.Uint64
	theLock  sync.Mutex
	leaked   sync.Map
	tracer   trace.Tracer = noop.Tracer{}
)

func main() {
	flag.Parse()
	held := make([]byte, *hold<<20)
	for i := 0; i < len(held); i += 4096 {
		held[i] = 1
	}
	if os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") != "" {
		exporter, err := otlptracehttp.New(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		tracer = sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter)).Tracer("subject")
	}
	if *background {
		runtime.GOMAXPROCS(max(2, runtime.GOMAXPROCS(0)))
		go func() {
			for {
				compute(1000)
			}
		}()
	}
	http.HandleFunc("/work", serve)
	log.Print(http.ListenAndServe(*listen, nil))
	runtime.KeepAlive(held)
	os.Exit(1)
}

func serve(w http.ResponseWriter, r *http.Request) {
	ctx, span := tracer.Start(propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header)), "GET /work")
	defer span.End()
	step := func(name string, do func()) {
		_, span := tracer.Start(ctx, name)
		defer span.End()
		do()
	}
	n := requests.Add(1)
	step("compute", func() { compute(*work) })
	step("render", func() { render(*extra) })
	if *leak > 0 {
		remember(n)
	}
	time.Sleep(*wait)
	if *lock > 0 {
		step("locked", holdLock)
	}
	if *stallEvery > 0 && n%*stallEvery == 0 {
		time.Sleep(30 * time.Millisecond)
	}
	if *failEvery > 0 && n%*failEvery == 0 {
		w.WriteHeader(http.StatusInternalServerError)
	}
}

//go:noinline
func remember(request int64) { leaked.Store(request, bytes.Repeat([]byte{1}, *leak<<10)) }

// holdLock spins through the last of its time, because a sleep overshoots by up to a millisecond.
func holdLock() {
	theLock.Lock()
	defer theLock.Unlock()
	until := time.Now().Add(*lock)
	time.Sleep(*lock - 1500*time.Microsecond)
	for time.Now().Before(until) {
		sink.Add(1)
	}
}

//go:noinline
func compute(thousands int) {
	x := uint64(thousands)
	for range thousands * 1000 {
		x = x*x + 1
	}
	sink.Store(x)
}

// render repeats compute's loop so that a profile can tell the two apart.
//
//go:noinline
func render(thousands int) {
	x := uint64(thousands)
	for range thousands * 1000 {
		x = x*x + 3
	}
	sink.Store(x)
}
