package target

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/perfcage/perfcage/artifacts"
)

func TestTurnsAndAnswers(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"chat"}})
		if err != nil {
			return
		}
		conn.SetReadLimit(-1)
		say := func(text string) { _ = conn.Write(r.Context(), websocket.MessageText, []byte(text)) }
		if r.URL.Path == "/greets" {
			say("welcome")
		}
		for range 9 * strings.Count(r.URL.Path, "/feeds") {
			say("tick")
		}
		for {
			kind, message, err := conn.Read(r.Context())
			switch {
			case err != nil:
				return
			case string(message) == "join":
				say(`{"type":"ka"}`)
				say(`{"type":"presence","ticket":"theirs"}`)
				say(`{"type":"ack","ticket":"ours","room":7}`)
			case string(message) == "fail":
				say(`{"error":"no"}`)
			case string(message) == "bye":
				_ = conn.Close(websocket.StatusNormalClosure, "")
			case kind == websocket.MessageBinary:
				say(fmt.Sprintf("binary %x", message))
			default:
				// In several frames.
				out, _ := conn.Writer(r.Context(), kind)
				_, _ = out.Write(message[:1])
				_, _ = out.Write(message[1:])
				_ = out.Close()
			}
		}
	})
	s.write("frame.bin", "\x00\xff")
	const url = "ws://${api.addr}/"
	ack, long := Match{JSON: map[string]string{"type": "ack"}}, strings.Repeat("x", 4<<20)
	for name, c := range map[string]struct {
		request  WebSocket
		messages int
		err      string
	}{
		"an answer for each":       {WebSocket{URL: url, Send: []string{"a", long, long}}, 3, ""},
		"the one that is expected": {WebSocket{URL: url + "greets", Send: []string{"a"}, Expect: Match{Regexp: "(?m)^a$"}}, 2, ""},
		"a greeting is no answer":  {WebSocket{URL: url + "greets", Send: []string{"bye"}}, 1, errStreamEmpty.Error()},
		"nor is a feed":            {WebSocket{URL: url + "feeds", Send: []string{"a"}}, 1, errFeed.Error()},
		"a ping's answer counts":   {WebSocket{URL: url, Send: []string{"ping"}, Headers: map[string]string{"Sec-WebSocket-Protocol": "x, chat"}}, 1, ""},
		"a dialogue": {WebSocket{URL: url, Flow: []Turn{
			{Send: "join", Until: ack, Capture: map[string]Capture{"t": {JSON: "ticket"}}}, {Send: "post ${var.t}", Until: Match{Contains: "post ours"}}, {Send: "leave"}}}, 3, ""},
		"a capture waits":              {WebSocket{URL: url, Flow: []Turn{{Send: "join", Capture: map[string]Capture{"r": {JSON: "room"}}}, {Send: "${var.r}"}}, Expect: Match{Regexp: "(?m)^7$"}}, 3, ""},
		"binary":                       {WebSocket{URL: url, Flow: []Turn{{SendBase64: "AP8=", Until: Match{Contains: "binary 00ff"}}, {SendFile: "frame.bin", Until: Match{Contains: "binary 00ff"}}}}, 2, ""},
		"an error ends the wait":       {WebSocket{URL: url, Flow: []Turn{{Send: "fail", Until: ack}}, Expect: Match{Absent: []string{"error"}}}, 1, "the body has error"},
		"an error after a greeting":    {WebSocket{URL: url + "greets", Send: []string{"fail"}, Expect: Match{Absent: []string{"error"}}}, 1, "the body has error"},
		"an error after the last turn": {WebSocket{URL: url, Flow: []Turn{{Send: "join", Until: ack}, {Send: "fail"}}, Expect: Match{Absent: []string{"error"}}}, 2, "the body has error"},
		"closed in a turn":             {WebSocket{URL: url, Flow: []Turn{{Send: "bye", Until: ack}}}, 1, errStreamUnmatched.Error()},
		"a capture that is missing":    {WebSocket{URL: url, Flow: []Turn{{Send: "join", Until: Match{Contains: "presence"}, Capture: map[string]Capture{"r": {JSON: "room"}}}}}, 1, "capture r: the body has no room"},
	} {
		if op, parts, told := s.measure(c.request, time.Minute); op.Error != c.err || len(slices.DeleteFunc(parts, func(p artifacts.Sample) bool { return p.Part == artifacts.Pause })) != c.messages {
			t.Errorf("%s: %q with %s", name, op.Error, told)
		}
	}
	// Later operations send at once, and pass over as many messages.
	op, parts, _ := s.measureWorkload(Workload{Target: WebSocket{URL: url + "greets", Send: []string{"bye"}}}, time.Minute, func(m *mix) {
		m.choices[0].flow.steps[0].transport.(*socketTransport).greetings.known.Store(new(1))
	})
	if op.Error != errStreamEmpty.Error() {
		t.Errorf("a known greeting was taken for the answer: %q with %v", op.Error, parts)
	}
}
