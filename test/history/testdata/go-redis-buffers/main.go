// Visits counts page views in Redis.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/redis/go-redis/v9"
)

func main() {
	store := redis.NewClient(&redis.Options{Addr: os.Args[2], PoolSize: 40})
	http.HandleFunc("/visit/{page}", func(w http.ResponseWriter, r *http.Request) {
		n, err := store.Incr(r.Context(), "visits:"+r.PathValue("page")).Result()
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		fmt.Fprintln(w, n)
	})
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
