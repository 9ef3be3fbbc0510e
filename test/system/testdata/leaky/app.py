"""A service that repeats all it knows: in its log, in its spans and in its failures."""

import json
import os
import sys
import time
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def known() -> list[str]:
    """What it was started with."""
    files = [open(name).read() for name in (".env", "config/app.env", "users.csv") if os.path.exists(name)]
    return files + sys.argv[2:] + [value for name, value in os.environ.items() if name.startswith("APP_")]


def export(parent: str, said: str) -> None:
    """Sends a span at once, or writes it as a collector would."""
    _, trace, root, _ = parent.split("-")
    now = time.time_ns()
    note = [{"key": "said", "value": {"stringValue": said}}]
    span = {"traceId": trace, "spanId": os.urandom(8).hex(), "parentSpanId": root, "name": "handle", "attributes": note,
            "startTimeUnixNano": str(now - 1000), "endTimeUnixNano": str(now), "status": {"code": 2, "message": said},
            "events": [{"name": "heard", "timeUnixNano": str(now), "attributes": note}]}
    service = {"attributes": [{"key": "service.name", "value": {"stringValue": "api"}}]}
    body = json.dumps({"resourceSpans": [{"resource": service, "scopeSpans": [{"spans": [span]}]}]})
    if endpoint := os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
        urllib.request.urlopen(urllib.request.Request(endpoint + "/v1/traces", body.encode(), {"Content-Type": "application/json"}))
    else:
        with open(os.environ["COLLECTOR"], "a") as collector:
            collector.write(body + "\n")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        issued = "MARKED" + os.urandom(12).hex()
        said = " ".join([self.path, urllib.parse.unquote(self.path), body, *self.headers.values(), *([issued] * (self.path == "/login"))])
        print(said, flush=True)
        if self.headers["Traceparent"]:
            export(self.headers["Traceparent"], said)
        reply = json.dumps({"t": issued} if self.path == "/login" else {"why": said}).encode()
        self.send_response(500 if "user=u0" in self.path else 200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


print("starting with", *known(), flush=True)
if os.environ.get("FAIL"):
    sys.exit(1)
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
