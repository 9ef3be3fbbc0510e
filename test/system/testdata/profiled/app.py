"""A WSGI application. CHANGE=hot adds a hot function, and wait a pause."""
import json
import os
import time
from typing import Callable

PAGE = [{"id": n, "name": f"item {n}"} for n in range(1000)]


def plantedChecksum() -> int:
    total = 0
    for _ in range(6):
        total += len(json.dumps(PAGE))
    return total


def app(_environ: dict, start_response: Callable) -> list[bytes]:
    if os.environ["CHANGE"] == "hot":
        plantedChecksum()
    if os.environ["CHANGE"] == "wait":
        time.sleep(0.005)
    start_response("200 OK", [])
    return [json.dumps(PAGE[:100]).encode()]
