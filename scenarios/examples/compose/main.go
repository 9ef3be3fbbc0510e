// Command shop is both services of the compose example. With STOCK_URL it is the front, which asks the other for the stock.
package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

func main() {
	if len(os.Args) > 1 { // the health check, since the image holds nothing else
		if err := get(context.Background(), os.Args[1], io.Discard); err != nil {
			log.Fatal(err)
		}
		return
	}
	exporter, err := otlptracehttp.New(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	tracer, stock := sdk.NewTracerProvider(sdk.WithBatcher(exporter)).Tracer("shop"), os.Getenv("STOCK_URL")
	http.HandleFunc("/health", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := tracer.Start(ctx, "GET "+r.URL.Path, trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		if stock == "" {
			fmt.Fprintln(w, countStock())
		} else if err := get(ctx, stock, w); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
		}
	})
	log.Fatal(http.ListenAndServe(":8080", nil))
}

func get(ctx context.Context, url string, into io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(request.Header))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	_, err = io.Copy(into, response.Body)
	return err
}

// countStock stands for real work.
//
//go:noinline
func countStock() byte {
	var sum [sha256.Size]byte
	for range 2000 {
		sum = sha256.Sum256(sum[:])
	}
	return sum[0]
}
