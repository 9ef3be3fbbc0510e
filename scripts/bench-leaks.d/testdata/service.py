"""A service that keeps the records of its last KEEP requests, each of about 3 kB. A negative KEEP is a leak."""
import itertools
import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

keep, kept, ids = int(os.environ["KEEP"]), {}, itertools.count()


def remember():
    n = next(ids)
    record = kept[n] = {"id": n, "lines": [str(n % 10) * 220 for _ in range(10)]}
    if keep >= 0:
        kept.pop(n - keep, None)
    return record


class Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1

    def do_GET(self):
        body = json.dumps(remember()).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


host, port = os.environ["ADDR"].split(":")
ThreadingHTTPServer.request_queue_size = 128
ThreadingHTTPServer((host, int(port)), Handler).serve_forever()
