"""Clients that are slow, that stop half way, or that send too much."""

import hashlib
import json
import random
import signal
import socket
from contextlib import ExitStack

import psutil
import pytest
import requests

from engine.core.units import KB, MB
from tests.harness.service import Client, wait_for

FORM = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n%b\r\n--cut--\r\n'
MULTIPART = {"Content-Type": "multipart/form-data; boundary=cut"}


def chunked(body):
    return (body[start : start + 100 * KB] for start in range(0, len(body), 100 * KB))


def status_line(connection):
    with connection, connection.makefile("rb") as answer:
        return answer.readline().decode().split()[1]


def test_pages_answer_beside_stalled_uploads_which_leave_nothing(service, student):
    stored = set(service.home.glob("data/datasets/*"))
    with ExitStack() as connections:
        for _ in range(100):
            connections.enter_context(student.stalled_upload(sent=300 * KB, declared=50 * MB))
        wait_for(lambda: service.uploads_held() == 100, 20)
        for path in ("/healthz", "/sign-in", "/static/kindling/style.css"):
            assert requests.get(service.address + path, timeout=20).ok
    wait_for(lambda: service.uploads_held() == 0)
    assert set(service.home.glob("data/datasets/*")) == stored


def test_stalled_downloads_hold_neither_threads_nor_memory(service, student):
    content = random.Random(0).randbytes(30 * MB)
    path = f"datasets/{student.upload('large.bin', content)}/content"
    workers = service.child("gunicorn").children()
    before = sum(worker.memory_info().rss for worker in workers)
    with ExitStack() as connections:
        downloads = [connections.enter_context(student.request("GET", path, stream=True)) for _ in range(30)]
        assert requests.get(f"{service.address}/healthz", timeout=20).ok
        assert downloads[0].content == content
        assert sum(worker.memory_info().rss for worker in workers) - before < 100 * MB
    wait_for(lambda: not any(file.path.endswith("large.bin") for worker in workers for file in worker.open_files()))


@pytest.mark.parametrize("size", [10, 9 * MB])
def test_a_chunked_upload_is_stored_whole(student, size):
    content = random.Random(0).randbytes(size)
    stored = student.request("POST", "datasets", data=chunked(FORM % content), headers=MULTIPART).json()
    assert stored["sha256"] == hashlib.sha256(content).hexdigest()


def test_chunked_json_is_read_up_to_its_limit(student):
    def submit(code):
        body = chunked(json.dumps({"code": code}).encode())
        return student.request("POST", "submissions", data=body, headers={"Content-Type": "application/json"})

    assert student.wait(submit("pass").json()["id"])["state"] == "succeeded"
    assert submit("#" * 9 * MB).json() == {"error": "This request may be at most 8 MB."}


def test_a_large_body_is_refused_before_it_is_sent(service, student):
    assert status_line(student.stalled_upload(sent=0, declared=3_000 * MB)) == "413"
    assert status_line(Client(service.address, "no token").stalled_upload(sent=0, declared=9 * MB)) == "401"
    stranger = requests.post(f"{service.address}/datasets", data=chunked(FORM % bytes(9 * MB)), headers=MULTIPART)
    assert stranger.status_code == 401 and "Sign in" in stranger.text


def test_a_browser_s_cookie_allows_a_large_upload(page):
    page.goto("/datasets")
    file = {"name": "nine.txt", "mimeType": "text/plain", "buffer": b"1 2\n" * (9 * MB // 4)}
    page.get_by_label("Files to upload").set_input_files(file)
    page.get_by_role("button", name="Upload", exact=True).click()
    page.get_by_text("Uploaded nine.txt.").wait_for()


def test_a_body_that_ends_early_stores_nothing(service, student):
    connection = student.stalled_upload(sent=3 * MB, declared=4 * MB)
    connection.shutdown(socket.SHUT_WR)
    with connection:
        assert not connection.recv(100).startswith(b"HTTP/1.1 2")
    wait_for(lambda: service.uploads_held() == 0)
    assert list(service.home.glob("data/datasets/*/stalled.txt")) == []


def test_what_a_killed_server_left_is_swept(service):
    leftover = service.home / "data/uploads/tmp1234.upload.csv"
    leftover.write_text("1 2\n")
    wait_for(lambda: not leftover.exists(), 20)


def is_alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def test_no_worker_outlives_the_server(service):
    server = service.child("gunicorn")
    workers = wait_for(lambda: len(server.children()) == 2 and server.children())
    service.process.send_signal(signal.SIGSTOP)  # or it would end them itself
    try:
        server.kill()
        wait_for(lambda: not any(is_alive(worker) for worker in workers), 20)
    finally:
        service.process.send_signal(signal.SIGCONT)
    wait_for(lambda: service.child("gunicorn").pid != server.pid and service.is_ready())
