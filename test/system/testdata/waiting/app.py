"""Sleeps, queues for a lock, syncs a file and leaks in each request."""
import os
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

lock, kept, journal = threading.Lock(), [], os.open("journal", os.O_WRONLY | os.O_CREAT)
block = b"x" * (256 << 10)  # so that a fast disk blocks too


def plantedSleep():
    time.sleep(0.01)


def plantedLock():
    lock.acquire()


def plantedSync():
    began = time.monotonic()
    while time.monotonic() - began < 0.02:
        os.pwrite(journal, block, 0)
        os.fsync(journal)


def plantedLeak():
    kept.append(b"x" * (4 << 20))


def work():
    plantedLock()
    plantedSleep()
    plantedSync()
    plantedLeak()
    lock.release()


def application(environ, start_response):
    work()
    start_response("204 No Content", [])
    return []


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        work()
        self.send_response_only(204)
        self.end_headers()


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
