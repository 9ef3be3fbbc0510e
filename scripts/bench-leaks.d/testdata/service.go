// A service that keeps the records of its last KEEP requests, each of about 3 kB. A negative KEEP is a leak.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
)

type record struct {
	ID    int
	Lines []string
}

var (
	keep, _ = strconv.Atoi(os.Getenv("KEEP"))
	mu      sync.Mutex
	kept    = map[int]record{}
	next    int
)

//go:noinline
func remember() record {
	mu.Lock()
	defer mu.Unlock()
	next++
	r := record{ID: next}
	for range 10 {
		r.Lines = append(r.Lines, strings.Repeat(strconv.Itoa(next%10), 280))
	}
	if kept[next] = r; keep >= 0 {
		delete(kept, next-keep)
	}
	return r
}

func main() {
	log.Fatal(http.ListenAndServe(os.Getenv("ADDR"), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(remember())
	})))
}
