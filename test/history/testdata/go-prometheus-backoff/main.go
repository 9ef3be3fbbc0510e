// Ingest records batches of readings in one histogram, on several goroutines.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

var readings = prometheus.NewHistogram(prometheus.HistogramOpts{Name: "reading_seconds", Help: "Readings."})

func record(shard int) {
	for i := range 25000 {
		readings.Observe(float64(shard+i%100) / 50)
	}
}

func main() {
	prometheus.MustRegister(readings)
	http.HandleFunc("/batch", func(w http.ResponseWriter, _ *http.Request) {
		var shards sync.WaitGroup
		for shard := range 4 {
			shards.Go(func() { record(shard) })
		}
		shards.Wait()
		fmt.Fprintln(w, "recorded")
	})
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
