// Benchrelay is the programs of scripts/bench-relay. Each listens or connects on 127.0.0.1.
//
//	benchrelay serve PORT PROTOCOL                      answers each request with a fixed reply
//	benchrelay relay PORT TO DELAY                      the relay, with decoding on
//	benchrelay call PORT PROTOCOL CONNECTIONS DURATION  prints the round trips made, and their median in microseconds
package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/perfcage/perfcage/internal/system/relay"
)

// An exchange is a request and its reply.
type exchange struct{ request, reply string }

// protocols has the exchange that opens a connection, if any, and then the one that is repeated.
var protocols = map[string][]exchange{
	"http": {{
		"GET /items/1234?page=2 HTTP/1.1\r\nHost: shop\r\nUser-Agent: bench\r\nAccept: */*\r\n\r\n",
		"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 200\r\n\r\n" + strings.Repeat(" ", 200),
	}},
	"postgresql": {
		{"\x00\x00\x00\x10\x00\x03\x00\x00user\x00u\x00\x00", pg("R\x00\x00\x00\x00", "ZI")},
		{
			pg("P\x00SELECT id, title FROM entries WHERE feed_id = $1 AND status = 'unread' LIMIT 20\x00\x00\x00", "B\x00\x00", "E\x00", "S"),
			pg("1", "2", "D"+strings.Repeat(" ", 200), "CSELECT 1\x00", "ZI"),
		},
	},
	"redis": {{"*2\r\n$3\r\nGET\r\n$9\r\nuser:1234\r\n", "$200\r\n" + strings.Repeat(" ", 200) + "\r\n"}},
	"bulk":  {{"GET / HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 268435456\r\n\r\n"}},
}

// bulkSize is how many bytes follow each reply of the protocol "bulk".
const bulkSize = 256 << 20

func pg(messages ...string) string {
	var b []byte
	for _, m := range messages {
		b = append(binary.BigEndian.AppendUint32(append(b, m[0]), uint32(len(m)+3)), m[1:]...)
	}
	return string(b)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: see go doc ./test/benchrelay")
	}
	addr, args := "127.0.0.1:"+os.Args[2], os.Args[3:]
	switch os.Args[1] {
	case "serve":
		for listener := must(net.Listen("tcp", addr)); ; {
			go serve(must(listener.Accept()), args[0])
		}
	case "relay":
		r := must(relay.Listen(addr, relay.Config{To: "127.0.0.1:" + args[0], Seen: func(c relay.Call) {
			if c.Name == "round trip" {
				log.Fatal("the traffic was not decoded")
			}
		}}))
		r.SetDelay(must(time.ParseDuration(args[1])))
		select {}
	case "call":
		until := time.Now().Add(must(time.ParseDuration(args[2])))
		times := make([][]time.Duration, must(strconv.Atoi(args[1])))
		var calling sync.WaitGroup
		for i := range times {
			calling.Go(func() { times[i] = call(must(net.Dial("tcp", addr)), args[0], until) })
		}
		calling.Wait()
		all := slices.Sorted(slices.Values(slices.Concat(times...)))
		fmt.Println(len(all), float64(all[len(all)/2])/1e3)
	}
}

func serve(conn net.Conn, protocol string) {
	defer func() { _ = conn.Close() }()
	exchanges, buffer := protocols[protocol], make([]byte, 64<<10)
	for i := 0; ; i = min(i+1, len(exchanges)-1) {
		if _, err := io.ReadFull(conn, buffer[:len(exchanges[i].request)]); err != nil {
			return
		}
		must(io.WriteString(conn, exchanges[i].reply))
		for n := 0; protocol == "bulk" && n < bulkSize; {
			n += must(conn.Write(buffer))
		}
	}
}

func call(conn net.Conn, protocol string, until time.Time) (times []time.Duration) {
	defer func() { _ = conn.Close() }()
	exchanges, buffer := protocols[protocol], make([]byte, 64<<10)
	for i := 0; time.Now().Before(until); i = min(i+1, len(exchanges)-1) {
		start := time.Now()
		must(io.WriteString(conn, exchanges[i].request))
		must(io.ReadFull(conn, buffer[:len(exchanges[i].reply)]))
		for n := 0; protocol == "bulk" && n < bulkSize; {
			n += must(conn.Read(buffer))
		}
		times = append(times, time.Since(start))
	}
	return times
}
