// Command server sleeps, queues for a lock, syncs a file and leaks in each request.
package main

import (
	"bytes"
	"log"
	"net/http"
	_ "net/http/pprof"
	"os"
	"sync"
	"time"
)

var (
	mu   sync.Mutex
	kept [][]byte
)

//go:noinline
func plantedSleep() { time.Sleep(20 * time.Millisecond) }

//go:noinline
func plantedLock() { mu.Lock() }

//go:noinline
func plantedSync(f *os.File) {
	for began := time.Now(); time.Since(began) < 10*time.Millisecond; {
		_, _ = f.Write(make([]byte, 100))
		_ = f.Sync()
	}
}

//go:noinline
func plantedLeak() { kept = append(kept, bytes.Repeat([]byte{1}, 4<<20)) }

func main() {
	f, err := os.Create("journal")
	if err != nil {
		log.Fatal(err)
	}
	http.HandleFunc("/", func(http.ResponseWriter, *http.Request) {
		plantedLock()
		defer mu.Unlock()
		plantedSleep()
		plantedSync(f)
		plantedLeak()
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], nil))
}
