// App is a small server that misbehaves on request, for the system tests.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
)

var (
	listen   = flag.String("listen", "", "serve HTTP at this address")
	grpcAddr = flag.String("grpc", "", "serve gRPC health at this address, once warm")
	cold     = flag.Duration("cold", 0, "answer 503 for this long")
	flap     = flag.Bool("flap", false, "serve for a moment, close the port, and only then serve for good")
	flood    = flag.Bool("flood", false, "write to the log without end")
	get      = flag.String("get", "", "fetch this URL and exit, with 0 if it answers 200")
)

func main() {
	flag.Parse()
	if *get != "" {
		if reply, err := http.Get(*get); err != nil || reply.StatusCode != http.StatusOK {
			os.Exit(1)
		}
		return
	}
	if os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") != "" {
		exporter, err := otlptracehttp.New(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		otel.SetTracerProvider(trace.NewTracerProvider(trace.WithBatcher(exporter)))
	}
	var warm atomic.Bool
	routes(&warm)
	warm.Store(*cold == 0)
	if *flap {
		first := &http.Server{}
		go first.Serve(bind(*listen))
		time.Sleep(300 * time.Millisecond)
		first.Close()
		time.Sleep(700 * time.Millisecond)
	}
	go http.Serve(bind(*listen), nil)
	time.Sleep(*cold)
	warm.Store(true)
	if *grpcAddr != "" {
		server := grpc.NewServer()
		grpc_health_v1.RegisterHealthServer(server, health.NewServer())
		go server.Serve(bind(*grpcAddr))
	}
	fmt.Printf("warm at %s with %q\n", *listen, flag.Args())
	for chunk := bytes.Repeat([]byte("flood "), 1<<14); *flood; {
		os.Stdout.Write(chunk)
	}
	select {}
}

func bind(addr string) net.Listener {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		log.Fatal(err)
	}
	return listener
}

func routes(warm *atomic.Bool) {
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if ctx := (propagation.TraceContext{}).Extract(r.Context(), propagation.HeaderCarrier(r.Header)); ctx != r.Context() {
			_, span := otel.Tracer("app").Start(ctx, "db.query")
			span.End()
		}
		if !warm.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	// A careless server: it logs credentials, and repeats them in its errors.
	http.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		token := fmt.Sprintf("issued-%d-token", 6*7)
		log.Printf("login %s gets %s", body, token)
		fmt.Fprintf(w, `{"token":%q}`, token)
	})
	http.HandleFunc("/refuse", func(w http.ResponseWriter, r *http.Request) {
		log.Println(r.URL, r.Header)
		http.Error(w, fmt.Sprint(r.URL, r.Header), http.StatusForbidden)
	})
	http.HandleFunc("/spin", func(http.ResponseWriter, *http.Request) {
		for start := cpuTime(); cpuTime()-start < 2*time.Millisecond; {
		}
	})
	http.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		for chunk := make([]byte, 1<<16); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
