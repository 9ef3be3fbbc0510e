// Flags is a quiet service that looks up feature flags in Redis.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/redis/go-redis/v9"
)

func main() {
	store := redis.NewClient(&redis.Options{Addr: os.Args[2]})
	http.HandleFunc("/flag/{name}", func(w http.ResponseWriter, r *http.Request) {
		on, err := store.SIsMember(r.Context(), "flags", r.PathValue("name")).Result()
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		fmt.Fprintln(w, on)
	})
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
