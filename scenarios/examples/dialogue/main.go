// Command dialogue is a shop with an OAuth code login, an XSRF token and a GraphQL subscription, each cut to the bone.
package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

var (
	codes, tokens sync.Map
	orders        atomic.Int64
)

func main() {
	http.HandleFunc("GET /authorize", authorize)
	http.HandleFunc("POST /token", token)
	http.HandleFunc("POST /orders", order)
	http.HandleFunc("GET /graphql", subscribe)
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}

func authorize(w http.ResponseWriter, r *http.Request) {
	code := "4/" + rand.Text()
	codes.Store(code, true)
	http.Redirect(w, r, "/back?code="+url.QueryEscape(code), http.StatusFound)
}

func token(w http.ResponseWriter, r *http.Request) {
	if _, issued := codes.LoadAndDelete(r.FormValue("code")); !issued {
		http.Error(w, "invalid_grant", http.StatusBadRequest)
		return
	}
	token := rand.Text()
	tokens.Store(token, true)
	http.SetCookie(w, &http.Cookie{Name: "XSRF-TOKEN", Value: url.QueryEscape(rand.Text() + "==")})
	_ = json.NewEncoder(w).Encode(map[string]string{"access_token": token})
}

func order(w http.ResponseWriter, r *http.Request) {
	if cookie, err := r.Cookie("XSRF-TOKEN"); err != nil || cookie.Value != url.QueryEscape(r.Header.Get("X-XSRF-TOKEN")) {
		http.Error(w, "the XSRF token is wrong", http.StatusForbidden)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]int64{"id": orders.Add(1)})
}

func subscribe(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"graphql-transport-ws"}})
	if err != nil {
		return
	}
	defer func() { _ = conn.Close(websocket.StatusPolicyViolation, "log in first") }()
	say := func(format string, args ...any) {
		_ = conn.Write(r.Context(), websocket.MessageText, fmt.Appendf(nil, format, args...))
	}
	var message struct {
		Type, ID string
		Payload  struct{ Token string }
	}
	for wsjson.Read(r.Context(), conn, &message) == nil {
		if _, known := tokens.Load(message.Payload.Token); !known {
			return
		}
		switch message.Type {
		case "connection_init":
			say(`{"type":"connection_ack"}`)
		case "subscribe":
			for _, state := range []string{"paid", "packed", "shipped"} {
				say(`{"type":"next","id":%q,"payload":{"data":{"order":{"state":%q}}}}`, message.ID, state)
			}
		}
	}
}
