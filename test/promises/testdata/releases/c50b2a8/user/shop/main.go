// Shop is the system under test in the user's tests and in the stored runs.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
)

var (
	listen    = flag.String("listen", "", "serve HTTP/1.1 and HTTP/2 at this address")
	grpcAddr  = flag.String("grpc", "", "serve gRPC health at this address")
	work      = flag.Int("work", 0, "thousands of multiplications for each checkout")
	query     = flag.Duration("query", 0, "time for which each checkout holds the one database connection")
	slowEvery = flag.Int64("slow-every", 0, "one checkout in so many is the tenant maple's, and takes 40 ms more")
	dieAt     = flag.Int64("die-at", 0, "exit at this checkout")
	hold      = flag.Int("hold", 0, "MiB of memory to keep")

	checkouts, jobs, sink atomic.Int64
	database              sync.Mutex
	polled                sync.Map
)

func main() {
	flag.Parse()
	stopped, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	held := make([]byte, *hold<<20)
	for i := 0; i < len(held); i += 4096 {
		held[i] = 1
	}
	if *grpcAddr != "" {
		server := grpc.NewServer(grpc.UnaryInterceptor(tracedCall))
		grpc_health_v1.RegisterHealthServer(server, health.NewServer())
		reflection.Register(server)
		go server.Serve(bind(*grpcAddr))
	}
	routes()
	server := &http.Server{Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go server.Serve(bind(*listen))
	fmt.Println("open for business")
	exportUntil(stopped)
	runtime.KeepAlive(held)
}

func bind(addr string) net.Listener {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		log.Fatal(err)
	}
	return listener
}

func routes() {
	http.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("GET /checkout", checkout)
	http.HandleFunc("POST /login", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: "cookie-value"})
		w.Header().Set("X-Region", "region-value")
		fmt.Fprint(w, `{"token":"token-value","greeting":"hello name-value"}`)
	})
	// What a scenario sent, and what its process was given, come back for the scenario to check.
	http.HandleFunc("/echo", traced("echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		json.NewEncoder(w).Encode(map[string]string{
			"method": r.Method, "protocol": r.Proto, "query": r.URL.RawQuery, "note": r.Header.Get("X-Note"),
			"body": string(body), "variable": os.Getenv(r.URL.Query().Get("variable")),
		})
	}))
	http.HandleFunc("POST /jobs", traced("submit", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, `{"job":{"id":%d}}`, jobs.Add(1))
	}))
	http.HandleFunc("GET /jobs/{id}", traced("poll", func(w http.ResponseWriter, r *http.Request) {
		_, done := polled.LoadOrStore(r.PathValue("id"), true)
		fmt.Fprintf(w, `{"done":%t}`, done)
	}))
}

func traced(name string, handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer serverSpan(r.Header.Get("traceparent"), name).end()
		handle(w, r)
	}
}

func tracedCall(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	defer serverSpan(strings.Join(metadata.ValueFromIncomingContext(ctx, "traceparent"), ""), info.FullMethod).end()
	return handle(ctx, request)
}

func checkout(_ http.ResponseWriter, r *http.Request) {
	n := checkouts.Add(1)
	if n == *dieAt {
		log.Fatal("the stock table is corrupt")
	}
	request := serverSpan(r.Header.Get("traceparent"), "GET /checkout")
	defer request.end()
	price(*work)

	tenant, delay := "birch", time.Duration(0)
	if *slowEvery > 0 && n%*slowEvery == 0 {
		tenant, delay = "maple", 40*time.Millisecond
	}
	defer request.child("db.query", tenant).end()
	database.Lock()
	time.Sleep(*query)
	database.Unlock()
	time.Sleep(delay)
}

//go:noinline
func price(thousands int) {
	x := int64(thousands)
	for range thousands * 1000 {
		x = x*x + 1
	}
	sink.Store(x)
}
