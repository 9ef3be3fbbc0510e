// Shop is a traced service with a slow tail: the stock query of one tenant is slow.
package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	_ "net/http/pprof"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

var (
	addr   = flag.String("addr", "", "where to listen")
	query  = flag.String("query", "db.query stock", "the slow span's name")
	rounds = flag.Int("rounds", 8000, "the work of pricing")
)

type object = map[string]any

func attribute(key, value string) []object {
	return []object{{"key": key, "value": object{"stringValue": value}}}
}

var (
	mu      sync.Mutex
	pending []object
)

// span times work as a child of parent, and queues it for export.
func span(trace, parent, service, name string, attributes []object, work func(id string)) {
	id, start := fmt.Sprintf("%016x", rand.Uint64()), time.Now()
	work(id)
	record := object{
		"traceId": trace, "spanId": id, "parentSpanId": parent, "name": name, "attributes": attributes,
		"startTimeUnixNano": fmt.Sprint(start.UnixNano()), "endTimeUnixNano": fmt.Sprint(time.Now().UnixNano()),
	}
	mu.Lock()
	defer mu.Unlock()
	pending = append(pending, object{
		"resource": object{"attributes": attribute("service.name", service)}, "scopeSpans": []object{{"spans": []object{record}}},
	})
}

func export(endpoint string) {
	for range time.Tick(50 * time.Millisecond) {
		mu.Lock()
		batch := pending
		pending = nil
		mu.Unlock()
		if len(batch) == 0 {
			continue
		}
		body, _ := json.Marshal(object{"resourceSpans": batch})
		if reply, err := http.Post(endpoint+"/v1/traces", "application/json", bytes.NewReader(body)); err == nil {
			_ = reply.Body.Close()
		}
	}
}

func wait(ms float64) func(string) {
	return func(string) { time.Sleep(time.Duration(ms * (0.8 + 0.4*rand.Float64()) * 1e6)) }
}

func price(string) {
	var sum [32]byte
	for range *rounds {
		sum = sha256.Sum256(sum[:])
	}
	slices.Sort(rand.Perm(*rounds / 2))
}

func checkout(_ http.ResponseWriter, r *http.Request) {
	ids := strings.Split(r.Header.Get("traceparent")+"---", "-")
	trace, tenant, stock := ids[1], []string{"birch", "cedar", "elm"}[rand.IntN(3)], 4.0
	if rand.IntN(25) == 0 {
		tenant, stock = "maple", 60
	}
	span(trace, ids[2], "api", "GET /checkout", attribute("tenant", tenant), func(root string) {
		span(trace, root, "api", "auth", nil, wait(1))
		var both sync.WaitGroup
		both.Go(func() { span(trace, root, "cache", "cart.load", nil, wait(2)) })
		both.Go(func() { span(trace, root, "inventory", *query, nil, wait(stock)) })
		both.Wait()
		span(trace, root, "api", "price", nil, price)
	})
}

func main() {
	flag.Parse()
	if endpoint := os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"); endpoint != "" {
		go export(endpoint)
	}
	http.HandleFunc("/checkout", checkout)
	log.Fatal(http.ListenAndServe(*addr, nil))
}
