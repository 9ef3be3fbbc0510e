// Caller is an untraced server that calls another, polls it, and has a cache that misses at random.
package main

import (
	"flag"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

var (
	listen = flag.String("listen", "", "serve HTTP at this address")
	back   = flag.String("back", "", "the server to call")
	direct = flag.String("direct", "", "a file with another address of it, for the lists")
	calls  = flag.Int("calls", 1, "how many calls a list makes")
	route  = flag.String("route", "/items/", "what it calls")
	pool   = flag.Int("pool", 0, "the most connections")
	fresh  = flag.Bool("fresh", false, "open a connection for each call")
)

func main() {
	flag.Parse()
	client := &http.Client{Transport: &http.Transport{MaxConnsPerHost: *pool, MaxIdleConnsPerHost: 64, DisableKeepAlives: *fresh}}
	get := func(addr, path string) {
		if reply, err := client.Get("http://" + addr + path); err == nil {
			io.Copy(io.Discard, reply.Body)
			reply.Body.Close()
		}
	}
	go func() {
		for range time.Tick(50 * time.Millisecond) {
			get(*back, "/jobs")
		}
	}()
	lists := *back
	if addr, err := os.ReadFile(*direct); err == nil {
		lists = strings.TrimSpace(string(addr))
	}
	http.HandleFunc("/list", func(http.ResponseWriter, *http.Request) {
		for range *calls {
			get(lists, *route+strconv.Itoa(rand.N(1000))+"?token=hunter2222")
		}
	})
	http.HandleFunc("/cached", func(http.ResponseWriter, *http.Request) {
		if rand.N(3) == 0 {
			get(*back, "/prices")
		}
	})
	log.Fatal(http.ListenAndServe(*listen, nil))
}
