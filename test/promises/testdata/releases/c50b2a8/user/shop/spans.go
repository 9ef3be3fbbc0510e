package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"
)

// The shop writes OTLP JSON itself, so that it builds whichever exporters go.mod comes to hold.

type span struct {
	trace, id, parent, name, tenant string
	kind                            int
	start                           time.Time
}

var ended struct {
	sync.Mutex
	spans []string
}

func serverSpan(traceparent, name string) span {
	var caller span
	if parts := strings.Split(traceparent, "-"); len(parts) == 4 {
		caller = span{trace: parts[1], id: parts[2]}
	}
	s := caller.child(name, "")
	s.kind = 2
	return s
}

func (s span) child(name, tenant string) span {
	return span{s.trace, fmt.Sprintf("%016x", rand.Uint64()|1), s.id, name, tenant, 1, time.Now()}
}

func (s span) end() {
	if s.trace == "" {
		return
	}
	attributes := ""
	if s.tenant != "" {
		attributes = attribute("tenant", s.tenant)
	}
	ended.Lock()
	defer ended.Unlock()
	ended.spans = append(ended.spans, fmt.Sprintf(
		`{"traceId":%q,"spanId":%q,"parentSpanId":%q,"name":%q,"kind":%d,"startTimeUnixNano":"%d","endTimeUnixNano":"%d","attributes":[%s]}`,
		s.trace, s.id, s.parent, s.name, s.kind, s.start.UnixNano(), time.Now().UnixNano(), attributes))
}

func attribute(key, value string) string {
	return fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, key, value)
}

// exportUntil exports once more after the stop, so that no span is lost.
func exportUntil(stopped context.Context) {
	defer export()
	for tick := time.Tick(50 * time.Millisecond); ; {
		select {
		case <-tick:
			export()
		case <-stopped.Done():
			return
		}
	}
}

func export() {
	ended.Lock()
	spans := ended.spans
	ended.spans = nil
	ended.Unlock()
	if len(spans) == 0 {
		return
	}
	body := fmt.Sprintf(`{"resourceSpans":[{"resource":{"attributes":[%s]},"scopeSpans":[{"spans":[%s]}]}]}`,
		attribute("service.name", os.Getenv("OTEL_SERVICE_NAME")), strings.Join(spans, ","))
	reply, err := http.Post(os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")+"/v1/traces", "application/json", strings.NewReader(body))
	if err != nil {
		log.Print(err)
		return
	}
	reply.Body.Close()
}
