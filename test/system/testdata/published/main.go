// Command published is a service with Prometheus' Go client, whose every request counts some queries.
package main

import (
	"flag"
	"log"
	"net/http"
	"os"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func main() {
	listen := flag.String("listen", "", "address")
	each := flag.Float64("queries", 1, "for each request")
	publishes := flag.Bool("publish", true, "serve /metrics")
	flag.Parse()
	queries := promauto.NewCounterVec(prometheus.CounterOpts{Name: "queries_total"}, []string{"table", "login"})
	took := promauto.NewHistogram(prometheus.HistogramOpts{Name: "query_seconds"})
	http.HandleFunc("/{$}", func(http.ResponseWriter, *http.Request) {
		queries.WithLabelValues("orders", "app/"+os.Getenv("DB_PASSWORD")).Add(*each)
		took.Observe(0.03)
	})
	if *publishes {
		http.Handle("/metrics", promhttp.Handler())
	}
	log.Fatal(http.ListenAndServe(*listen, nil))
}
