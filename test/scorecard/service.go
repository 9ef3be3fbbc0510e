package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"math/rand/v2"
	"net/http"
	_ "net/http/pprof" // the profiles are part of what is scored
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// A service is the live fixture. As the api it checks a caller, queries, prices, updates stock and
// asks a worker; as a worker it reads. Its fault is switched on by name.
type service struct {
	fault   string
	workers []string
	tracer  trace.Tracer
	client  http.Client
	served  atomic.Int64
	chances atomic.Int64
	stock   sync.Mutex
	hoard   [][]byte
}

// turningPoint is the request at which the faults that begin in mid-run begin.
const turningPoint = (warmupSeconds + measuredSeconds/2.0) * rate

func serve(ctx context.Context, flags *flag.FlagSet, args []string) error {
	listen := flags.String("listen", "", "address")
	fault := flags.String("fault", "", "fault to plant")
	workers := flags.String("workers", "", "the workers' addresses, with commas between")
	_ = flags.Parse(args) // it exits on an error
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return err
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithSampler(sdk.ParentBased(sdk.NeverSample())))
	runtime.SetMutexProfileFraction(1)
	s := &service{fault: *fault, workers: strings.Split(*workers, ","), tracer: provider.Tracer("scorecard")}
	s.client.Transport = &http.Transport{MaxIdleConnsPerHost: 64}
	s.handle("GET /order", s.order)
	s.handle("GET /report", func(ctx context.Context) error { return s.wait(ctx, "report.build", 90*time.Millisecond) })
	s.handle("GET /page", s.page)
	s.handle("GET /read", func(ctx context.Context) error { return s.wait(ctx, "io.read", s.usually(2, "slow reads", 1)) })
	if s.fault == "background work" {
		go rebuildIndex(ctx)
	}
	server := &http.Server{Addr: *listen, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return provider.Shutdown(context.WithoutCancel(ctx))
}

func (s *service) handle(pattern string, handler func(context.Context) error) {
	http.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := s.tracer.Start(ctx, pattern, trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		if err := handler(ctx); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
		}
	})
}

// strikes reports whether the named fault is on and strikes this time. It strikes that share of
// the calls evenly, since by luck a short run could have too few.
func (s *service) strikes(fault string, share float64) bool {
	return s.fault == fault && share > 0 && s.chances.Add(1)%int64(1/share) == 0
}

// usually returns about so many milliseconds, and much more when the fault strikes.
func (s *service) usually(ms float64, fault string, share float64) time.Duration {
	if s.strikes(fault, share) {
		ms += 90
	}
	return time.Duration(ms * (0.8 + 0.4*rand.Float64()) * float64(time.Millisecond))
}

// wait stands for a call to something that is not instrumented.
func (s *service) wait(ctx context.Context, name string, d time.Duration) error {
	_, span := s.tracer.Start(ctx, name)
	defer span.End()
	time.Sleep(d)
	return ctx.Err()
}

func (s *service) order(ctx context.Context) error {
	late := s.served.Add(1) > turningPoint
	tenant := []string{"ash", "birch", "cedar", "elm", "fir", "oak", "pine", "yew"}[rand.IntN(8)]
	trace.SpanFromContext(ctx).SetAttributes(attribute.String("tenant", tenant), attribute.Int("user.id", rand.IntN(200)))
	err := errors.Join(
		s.wait(ctx, "auth.check", s.usually(1, "shift", float64(count(late)))),
		s.wait(ctx, "db.query", s.usually(3, "slow dependency", 0.08)),
		s.wait(ctx, "cart.load", s.usually(1, "slow tenant", float64(count(tenant == "oak")))),
	)
	for range 1 + 50*count(s.strikes("N+1", 0.08)) {
		err = errors.Join(err, s.wait(ctx, "item.fetch", 1500*time.Microsecond))
	}
	s.price(ctx)
	s.updateStock(ctx)
	return errors.Join(err, s.askWorker(ctx))
}

func (s *service) page(ctx context.Context) error {
	if s.fault == "leak" {
		s.stock.Lock()
		defer s.stock.Unlock()
		s.hoard = append(s.hoard, []byte(strings.Repeat("x", 1<<20)))
	}
	return s.wait(ctx, "page.render", s.usually(10, "", 0))
}

func (s *service) price(ctx context.Context) {
	_, span := s.tracer.Start(ctx, "price")
	defer span.End()
	switch {
	case s.strikes("hot spot", 0.03):
		applyDiscounts(80 * time.Millisecond)
	case s.strikes("steady work", 1):
		applyDiscounts(2 * time.Millisecond)
	}
}

func (s *service) updateStock(ctx context.Context) {
	_, span := s.tracer.Start(ctx, "stock.update")
	defer span.End()
	s.stock.Lock()
	defer s.stock.Unlock()
	if s.fault == "lock" && s.served.Load()%80 == 0 {
		time.Sleep(150 * time.Millisecond)
	}
}

func (s *service) askWorker(ctx context.Context) error {
	ctx, span := s.tracer.Start(ctx, "worker.call", trace.WithSpanKind(trace.SpanKindClient))
	defer span.End()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.workers[rand.IntN(len(s.workers))]+"/read", nil)
	if err != nil {
		return err
	}
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(request.Header))
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, response.Body)
	return errors.Join(err, response.Body.Close())
}

// total keeps the compiler from dropping the computation.
var total atomic.Uint64

// applyDiscounts computes for about d of CPU time on a 3 GHz core.
//
//go:noinline
func applyDiscounts(d time.Duration) {
	x := uint64(d)
	for range d / 2 {
		x = (x ^ x>>29) * 0x9e3779b97f4a7c15
	}
	total.Store(x)
}

// rebuildIndex is background work that uses up a quota in bursts, and is in no request's trace.
//
//go:noinline
func rebuildIndex(ctx context.Context) {
	for ctx.Err() == nil {
		time.Sleep(600 * time.Millisecond)
		applyDiscounts(70 * time.Millisecond)
	}
}
