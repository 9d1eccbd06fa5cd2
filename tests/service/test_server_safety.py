import asyncio
import re
import socket
from contextlib import ExitStack
from http.client import HTTPResponse
from select import select
from tempfile import SpooledTemporaryFile

import httpx
import pytest
from fastapi import FastAPI, Request

from polarface.service import guard
from polarface.service.guard import MAX_BODY
from polarface.service.queues import WAITING_LIMIT
from polarface.service.uploads import read_form

pytestmark = pytest.mark.xdist_group("service")


def start_request(server, route, *headers):
    """Send a POST's head, and return its connection."""
    lines = [f"POST /api/v1{route} HTTP/1.1", "Host: localhost", "Content-Type: application/json"]
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    connection.sendall("\r\n".join([*lines, *headers, "", ""]).encode())
    return connection


def response_on(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response


def test_every_route_but_health_needs_the_key(server, png):
    server.add("ann", png(1))
    with server.client() as stranger:
        paths = stranger.get("/openapi.json").json()["paths"]
        assert stranger.get("/health").json() == {"status": "OK", "models": "unused"}
        del paths["/health"]
        routes = [(verb, re.sub("{.*?}", "ann", path)) for path in paths for verb in paths[path]]
        assert len(routes) > 20

        for verb, path in [*routes, ("post", "/api/page/session"), ("delete", "/api/page/session")]:
            assert stranger.request(verb, path).json()["code"] in (10, 20), path
            wrong = stranger.request(verb, path, headers={"x-api-key": server.key[:-1]})
            assert (wrong.status_code, wrong.json()["code"]) == (404, 10), path
    assert server.subjects() == ["ann"]


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"host": "other.example", "origin": "http://other.example"},
    ],
)
def test_another_site_is_refused_even_with_the_key(server, headers):
    response = server.api.post("/recognition/subjects", json={"subject": "x"}, headers=headers)

    assert response.status_code == 403
    assert not any(name.startswith("access-control") for name in response.headers)
    assert server.subjects() == []


def test_only_the_named_origins_get_cors(serve, tmp_path):
    named = "--allow-origin", "HTTPS://App.example:443/", "--allow-origin", "http://localhost:3000"
    server = serve(tmp_path / "people.gallery", "--method", "elastic", *named)
    route = "/api/v1/recognition/subjects"
    asking = {
        "access-control-request-method": "DELETE",
        "access-control-request-headers": "content-type,x-api-key",
    }

    def answers(origin):
        with server.client(headers={"origin": origin}) as browser:
            return [
                browser.options(route, headers=asking),
                browser.get(route, headers={"x-api-key": server.key}),
                browser.get(route),
            ]

    for origin in "https://app.example", "http://localhost:3000":
        preflight, *_ = responses = answers(origin)
        assert [each.status_code for each in responses] == [200, 200, 400]
        assert {each.headers["access-control-allow-origin"] for each in responses} == {origin}
        assert "DELETE" in preflight.headers["access-control-allow-methods"]
        assert "x-api-key" in preflight.headers["access-control-allow-headers"]
    for origin in "http://app.example", "https://app.example.org", "http://localhost:3001", "null":
        for response in answers(origin):
            assert response.status_code == 403
            assert not any(name.startswith("access-control") for name in response.headers)


def test_the_page_cannot_be_framed_and_only_its_own_files_are_served(server):
    with server.client() as stranger:
        policy = stranger.get("/").headers["content-security-policy"]
        assert "frame-ancestors 'none'" in policy
        assert "default-src 'self'" in policy
        assert stranger.get("/static/main.js").status_code == 200
        assert stranger.get("/static/..%2Fpeople.py").status_code == 404


def test_a_path_from_a_client_is_never_opened(server, put, tmp_path):
    path = put(tmp_path / "ann.png", 1)
    server.add("ann", path.read_bytes())
    route = "/recognition/recognize"

    refused = [
        server.api.post(route, json={"file": str(path)}),
        server.api.post(route, files={"file": (None, str(path))}),
        server.api.post(route, files={"file": (str(path), b"")}),
        server.api.post(f"{server.url}/api/page/remove-photo", json={"id": str(path)}),
    ]

    assert [response.status_code for response in refused] == [400, 400, 400, 404]


def test_recognition_writes_nothing(server, png):
    server.add("ann", png(1))

    def files():
        return {path: path.read_bytes() for path in server.gallery.parent.iterdir()}

    before = files()
    response = server.post_photo("/recognition/recognize", png(1, 2, seed=1))

    assert (response.status_code, response.headers["cache-control"]) == (200, "no-store")
    assert files() == before


def test_a_body_is_refused_before_it_is_sent(server):
    key, route = f"x-api-key: {server.key}", "/recognition/recognize"
    with start_request(server, route, key, f"Content-Length: {MAX_BODY + 1}") as too_large:
        assert response_on(too_large).status == 413
    with start_request(server, route, "Content-Length: 1000") as keyless:
        assert response_on(keyless).status == 400


def test_a_body_of_no_stated_length_is_refused_at_the_limit(server):
    head = f"x-api-key: {server.key}", "Transfer-Encoding: chunked"
    chunk = b"%x\r\n%b\r\n" % (10**6, b" " * 10**6)
    with start_request(server, "/recognition/subjects", *head) as connection:
        for _ in range(MAX_BODY // 10**6 + 1):
            connection.sendall(chunk)
        assert response_on(connection).status == 413


def test_a_full_queue_refuses_at_once_and_stalls_no_other_work(server, png):
    server.add("ann", png(1))
    head = f"x-api-key: {server.key}", "Content-Length: 2"
    with ExitStack() as stack:
        enrolments = [
            stack.enter_context(start_request(server, "/recognition/faces?subject=x", *head))
            for _ in range(2 + WAITING_LIMIT + 1)
        ]

        (last,), _, _ = select(enrolments, [], [], 60)
        refusal = response_on(last)

        assert (refusal.status, refusal.headers["retry-after"]) == (503, "1")
        assert server.post_photo("/recognition/recognize", png(1)).status_code == 200
        assert server.subjects() == ["ann"]
        for connection in set(enrolments) - {last}:
            connection.sendall(b"{}")
            assert response_on(connection).status == 400
    server.add("bob", png(2))


def test_stalled_uploads_share_a_memory_limit_and_are_dropped(monkeypatch):
    monkeypatch.setattr(guard, "_SILENCE_SECONDS", 0.2)
    monkeypatch.setattr(guard, "_MAX_BODIES", 15)
    app = FastAPI()
    app.add_middleware(guard.Guard, access=None)

    @app.post("/")
    async def read(numbers: list[int]):
        return numbers

    async def stalling():
        yield b" " * 10
        await asyncio.Event().wait()

    async def statuses():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            both = (client.post("http://localhost/", content=stalling()) for _ in range(2))
            responses = await asyncio.gather(*both)
            responses.append(await client.post("http://localhost/", json=[10**9]))
            return [response.status_code for response in responses]

    assert asyncio.run(statuses()) == [408, 503, 200]


def test_a_large_upload_stays_in_memory(monkeypatch):
    monkeypatch.setattr(
        SpooledTemporaryFile, "rollover", lambda _: pytest.fail("it was written to disk")
    )
    photo = b"x" * 5_000_000
    sent = httpx.Request("POST", "http://localhost/", files={"file": photo})
    headers = [(name.lower(), value) for name, value in sent.headers.raw]

    async def receive():
        return {"type": "http.request", "body": sent.read()}

    request = Request({"type": "http", "headers": headers, "query_string": b""}, receive)

    assert asyncio.run(read_form(request, ["file"])).photos[0].content == photo
