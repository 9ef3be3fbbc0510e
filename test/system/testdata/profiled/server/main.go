// A server with no pprof. CHANGE=hot adds a hot function, rare one that few requests meet, and wait a pause.
package main

import (
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

var (
	page     = make([]byte, 64<<10)
	requests atomic.Int64
)

//go:noinline
func plantedChecksum(rounds int) (sum [32]byte) {
	for range rounds {
		sum = sha256.Sum256(page)
	}
	return sum
}

//go:noinline
func usualWork() []byte {
	out, _ := json.Marshal(make([]map[string]int, 4000))
	return out[:10]
}

func main() {
	panic(http.ListenAndServe(os.Args[1], http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		switch os.Getenv("CHANGE") {
		case "hot":
			plantedChecksum(60)
		case "rare":
			if requests.Add(1)%40 == 0 {
				plantedChecksum(1000)
			}
		case "wait":
			time.Sleep(5 * time.Millisecond)
		}
		_, _ = w.Write(usualWork())
	})))
}
