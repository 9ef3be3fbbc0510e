// Shop answers every request that the manual's examples make, after the pause in the file "pause".
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

func main() {
	listen := flag.String("listen", "", "")
	flag.String("cache", "", "")
	flag.Parse()
	text, _ := os.ReadFile("pause")
	pause, _ := time.ParseDuration(string(text))
	var queries atomic.Int64
	var one sync.Mutex // so that there is a capacity to find
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		one.Lock()
		time.Sleep(pause)
		one.Unlock()
		fmt.Fprintf(w, `{"id": %d}`, 1000+queries.Add(1))
	})
	http.HandleFunc("/events", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for n := range 5 {
			fmt.Fprintf(w, "data: %d\n\n", n)
		}
	})
	http.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "# TYPE queue_depth gauge\nqueue_depth 3\n# TYPE queries_total counter\nqueries_total{table=\"users\"} %d\n", queries.Load())
	})
	listener, err := net.Listen("tcp", cmp.Or(*listen, flag.Arg(0)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("open")
	log.Fatal(http.Serve(listener, nil))
}
