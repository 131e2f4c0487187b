"""Retrying and resuming downloads, against a server on loopback."""

import random
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import requests

from benchmark.data import transfer

CONTENT = random.Random(0).randbytes(1_000_000)


class Handler(BaseHTTPRequestHandler):
    """Serves `CONTENT`. Each request first takes a fault from `server.faults`: a status, or "disconnect"."""

    def do_GET(self):
        self.server.requests.append(self.headers)
        fault = self.server.faults.pop(0) if self.server.faults else None
        is_range = self.server.supports_ranges and "Range" in self.headers
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-")) if is_range else 0
        if isinstance(fault, int):
            self.send_content(fault, b"", {"Retry-After": "7"})
        elif start >= len(CONTENT):
            self.send_content(416, b"", {"Content-Range": f"bytes */{len(CONTENT)}"})
        else:
            body = CONTENT[start : start + 100_000] if fault else CONTENT[start:]
            self.send_content(206 if is_range else 200, body, {"Content-Length": len(CONTENT) - start})

    def send_content(self, status, body, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.faults, server.delays, server.supports_ranges = [], [], [], True
        monkeypatch.setattr(transfer.time, "sleep", server.delays.append)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def download_content(server):
    transfer.download_file(f"http://127.0.0.1:{server.server_port}/file", Path("file"), lambda fraction: None)
    return Path("file").read_bytes()


def test_the_user_agent_is_the_projects(server):
    download_content(server)
    assert server.requests[0]["User-Agent"].startswith("escbench/")


def test_dropped_connections_are_resumed_for_as_long_as_they_progress(server):
    server.faults = ["disconnect"] * 10
    assert download_content(server) == CONTENT
    assert ["Range" in headers for headers in server.requests] == [False] + [True] * 10


def test_a_server_without_ranges_restarts_the_file(server):
    server.faults, server.supports_ranges = ["disconnect"], False
    assert download_content(server) == CONTENT


@pytest.mark.parametrize("status", [429, 503])
def test_a_transient_status_is_retried_after_the_servers_delay(server, status):
    server.faults = [status]
    assert download_content(server) == CONTENT
    assert server.delays == [7]


@pytest.mark.parametrize(("status", "request_count"), [(403, 1), (404, 1), (503, 7)])
def test_a_persistent_failure_is_raised(server, status, request_count):
    server.faults = [status] * 20
    with pytest.raises(requests.HTTPError):
        download_content(server)
    assert len(server.requests) == request_count


@pytest.mark.parametrize("partial", [CONTENT[:1234], CONTENT, CONTENT + b"extra"], ids=["part", "whole", "too long"])
def test_the_next_call_resumes_a_partial_file(server, partial):
    Path("file.part").write_bytes(partial)
    assert download_content(server) == CONTENT
    assert server.requests[0]["Range"] == f"bytes={len(partial)}-"
