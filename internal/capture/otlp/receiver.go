// Package otlp receives OpenTelemetry spans on one loopback port, over gRPC and HTTP, and writes
// them as OTLP JSON Lines in the manner of the Collector's file exporter.
//
// It runs beside a measurement, so it builds no span objects: a request is transcoded straight
// from the protobuf wire format into its line.
package otlp

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/netutil"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"

	"github.com/perfcage/perfcage/internal/system/clock"
)

const (
	maxRequest     = 64 << 20 // one request, before and after decompression
	maxInFlight    = 2 * maxRequest
	maxLine        = 2 * maxRequest
	maxConnections = 512
	defaultMaxFile = 2 << 30
	flushEvery     = 500 * time.Millisecond
)

// Config says where spans go. Its functions are called by one goroutine at a time.
type Config struct {
	Out io.Writer
	// Keep selects the received spans to store; nil keeps all. It must not retain traceID.
	Keep func(traceID []byte, startUnixNs uint64) bool
	// Seen, if not nil, is told of each span, kept or not.
	Seen func(ReceivedSpan)
	// MaxBytes bounds what received spans may add to Out; 0 means 2 GiB. Later ones are refused.
	MaxBytes int64
}

// Stats counts what has arrived. Spans given to Write are not included.
type Stats struct {
	Kept            int64     // spans stored
	Skipped         int64     // spans that Keep turned down
	Refused         int64     // spans without valid ids, or beyond MaxBytes
	RefusedRequests int64     // trace exports refused whole: malformed, too large, or too many at once
	Reason          string    // why the first span or request was refused
	LastArrival     time.Time // of the last export that held a span; zero if none did
}

// Receiver is a running OTLP endpoint.
type Receiver struct {
	listener net.Listener
	server   *http.Server
	grpc     *grpc.Server        // has no listener: server hands it each call
	inFlight *semaphore.Weighted // bytes of request bodies held in memory
	stop     func()              // ends the goroutines, once

	unpacking sync.Mutex // one gRPC message at a time is decompressed, outside inFlight

	mu      sync.Mutex
	out     *bufio.Writer // remembers its first error
	encoder encoder
	room    int64
	stats   Stats
	closed  bool
}

// Listen starts a receiver on a free loopback port.
func Listen(c Config) (*Receiver, error) {
	if c.Out == nil {
		return nil, errors.New("span receiver: no output")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("span receiver: %w", err)
	}
	r := &Receiver{
		listener: listener,
		grpc:     newGRPCServer(),
		inFlight: semaphore.NewWeighted(maxInFlight),
		out:      bufio.NewWriterSize(c.Out, 256<<10),
		encoder:  encoder{keep: c.Keep, seen: c.Seen},
		room:     cmp.Or(c.MaxBytes, defaultMaxFile),
	}
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetUnencryptedHTTP2(true)
	r.server = &http.Server{
		Handler:        http.HandlerFunc(r.serve),
		Protocols:      &protocols,
		HTTP2:          &http.HTTP2Config{MaxConcurrentStreams: 32},
		ReadTimeout:    time.Minute,
		IdleTimeout:    10 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       log.New(io.Discard, "", 0), // killed exporters are routine
	}
	// Serve ends only when Close closes the listener.
	var serving sync.WaitGroup
	serving.Go(func() { _ = r.server.Serve(netutil.LimitListener(listener, maxConnections)) })
	stopFlushing := clock.Every(flushEvery, r.flush)
	r.stop = sync.OnceFunc(func() {
		_ = r.server.Close() // fails only if the listener is already gone
		serving.Wait()
		stopFlushing()
	})
	return r, nil
}

// Addr returns the receiver's host:port.
func (r *Receiver) Addr() string { return r.listener.Addr().String() }

// Stats returns the counts so far.
func (r *Receiver) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stats
}

// Close stops the receiver, flushes, and returns the first write error. It does not close Out.
// Every export that was acknowledged is in Out by then.
func (r *Receiver) Close() error {
	r.stop()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	if err := r.out.Flush(); err != nil {
		return fmt.Errorf("writing spans: %w", err)
	}
	return nil
}

func (r *Receiver) flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.out.Flush() // Close reports it
}

// rejection is OTLP's partial success: spans that the sender must not send again.
type rejection struct {
	spans  int64
	reason string
}

// store writes one export request as one line, whole or not at all.
func (r *Receiver) store(ctx context.Context, body []byte, isJSON bool) (rejection, *refusal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || ctx.Err() != nil { // a sender that has given up sends the batch again
		return rejection{}, unavailable("the export was cancelled")
	}
	if isJSON {
		var err error
		body, err = jsonToWire(body)
		if err != nil {
			return rejection{}, malformed(err)
		}
	}
	line, err := r.encoder.line(body)
	if errors.Is(err, errTooLarge) {
		return rejection{}, tooLarge()
	} else if err != nil {
		return rejection{}, malformed(err)
	}
	n := r.encoder.count
	if n != (tally{}) {
		r.stats.LastArrival = time.Now()
	}
	var rejected rejection
	if n.invalid > 0 {
		rejected = rejection{n.invalid, "a span needs a 16-byte trace id and an 8-byte span id"}
	}
	if n.kept > 0 {
		if int64(len(line)) > r.room {
			rejected = rejection{n.invalid + n.kept, "the span file has reached its size limit"}
		} else if _, err := r.out.Write(line); err != nil {
			rejected = rejection{n.invalid + n.kept, "the span file cannot be written"}
		} else {
			r.room -= int64(len(line))
			r.stats.Kept += n.kept
		}
	}
	r.stats.Skipped += n.skipped
	r.stats.Refused += rejected.spans
	r.stats.Reason = cmp.Or(r.stats.Reason, rejected.reason)
	return rejected, nil
}

func (r *Receiver) countRefusal(f *refusal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stats.RefusedRequests++
	if r.stats.Reason == "" {
		r.stats.Reason = validText(f.message)
	}
}

// Env returns the variables that point an OpenTelemetry SDK at endpoint (host:port, or a URL).
// The delay is short and the queue long because an SDK drops spans in silence when its queue
// fills, which happens under load, just when the tail is measured. No protocol is named: the
// receiver takes them all, and an SDK may ship the exporter for only one.
func Env(endpoint string) []string {
	if !strings.Contains(endpoint, "://") {
		endpoint = "http://" + endpoint
	}
	return []string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + endpoint,
		"OTEL_EXPORTER_OTLP_INSECURE=true",
		"OTEL_TRACES_EXPORTER=otlp",
		"OTEL_TRACES_SAMPLER=parentbased_always_on",
		"OTEL_METRICS_EXPORTER=none",
		"OTEL_LOGS_EXPORTER=none",
		"OTEL_BSP_SCHEDULE_DELAY=200",
		"OTEL_BSP_MAX_QUEUE_SIZE=65536",
	}
}
