"""The service as docker-compose.yml runs it, as plain processes: with PostgreSQL, and workers on another network."""

import argparse
import json
import os
import re
import runpy
import secrets
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
import requests
from django.http.request import validate_host

from engine.storage.redis_server import find_redis
from sparkui.cli import web
from tests.harness.service import KINDLING, Client, outside_environment, wait_for

ROOT = Path(__file__).parents[2]
HOST, GUEST = "198.19.254.1", "198.19.254.2"  # from the range that is reserved for testing networks


@pytest.fixture
def compose(program, tmp_path):
    """The services, given these settings in .env."""

    def configure(**settings):
        settings |= {"REDIS_PASSWORD": "redis-secret", "POSTGRES_PASSWORD": "database-secret"}
        (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        command = [program("docker-compose"), "--env-file", tmp_path / ".env", "config", "--format", "json"]
        services = json.loads(subprocess.check_output(command, cwd=ROOT, env=outside_environment()))["services"]
        for service in services.values():  # a variable without a value is not set in the container
            service["environment"] = {name: text for name, text in service["environment"].items() if text is not None}
        return services

    return configure


@pytest.fixture
def services(compose):
    return compose()


def test_containers_that_run_users_code_get_no_secret_and_no_way_to_the_database(compose):
    services = compose(KINDLING_OIDC_CLIENT_SECRET="client-secret")
    assert [name for name in services if "client-secret" in json.dumps(services[name])] == ["web"]
    for name in ("drivers", "worker"):
        assert "database-secret" not in json.dumps(services[name])
        assert [volume["source"] for volume in services[name]["volumes"]] == ["data"]
        assert not services[name]["networks"].keys() & services["postgres"]["networks"].keys()
    assert all("healthcheck" in service for name, service in services.items() if name != "migrate")
    assert [port["host_ip"] for service in services.values() for port in service.get("ports", [])] == ["127.0.0.1"]


def test_every_documented_limit_in_the_env_file_reaches_every_container(compose):
    documented = (ROOT / "docs/configuration.md").read_text().partition("## Limits")[2]
    limits = dict.fromkeys(re.findall(r"KINDLING_\w+", documented), "7")
    services = compose(**limits)
    assert "KINDLING_TIME_LIMIT" in limits
    for name in services.keys() - {"postgres", "redis"}:
        assert limits.items() <= services[name]["environment"].items()


def test_the_store_s_profile_adds_three_nodes_that_the_drivers_wait_for(compose, services):
    with_store = compose(COMPOSE_PROFILES="store", KINDLING_STORE_URL="redis://store-1:6379")
    assert with_store.keys() - services.keys() == {"store-1", "store-2", "store-3", "store-setup"}
    assert "store-setup" in with_store["drivers"]["depends_on"]
    for name in ("drivers", "dispatcher"):
        assert with_store[name]["environment"]["KINDLING_STORE_URL"] == "redis://store-1:6379"


@pytest.mark.parametrize(
    ("settings", "accepted"),
    [
        ({}, []),
        ({"KINDLING_LISTEN": "0.0.0.0:4040"}, ["192.0.2.7", "lab.example"]),
        ({"KINDLING_LISTEN": "8080"}, ["192.0.2.7", "lab.example"]),
        ({"KINDLING_LISTEN": "192.0.2.7:4040"}, ["192.0.2.7"]),
        ({"KINDLING_LISTEN": "0.0.0.0:4040", "KINDLING_PUBLIC_URL": "https://lab.example"}, ["lab.example"]),
    ],
)
def test_the_names_by_which_other_machines_may_ask(compose, monkeypatch, tmp_path, settings, accepted):
    container = compose(**settings)["web"]
    web.add_options(parser := argparse.ArgumentParser())
    variables = web.environment(parser.parse_args(container["command"][1:])) | container["environment"]
    monkeypatch.setattr(os, "environ", variables | {"KINDLING_HOME": str(tmp_path)})
    allowed = runpy.run_path(ROOT / "sparkui/settings.py")["ALLOWED_HOSTS"]
    asking = ["localhost", "192.0.2.7", "lab.example"]
    assert [host for host in asking if validate_host(host, allowed)] == ["localhost", *accepted]


@pytest.fixture
def other_machine(program):
    """What to put before a command, to run it on a network whose only neighbour is this machine, as HOST."""
    if os.geteuid():
        pytest.skip("only root can make a network namespace with a link to this one")
    if any(link.address.startswith("198.19.") for links in psutil.net_if_addrs().values() for link in links):
        pytest.skip("this machine already uses the test's addresses")
    ip, name = program("ip"), f"kindling{secrets.token_hex(2)}"
    steps = [f"netns add {name}", f"link add {name} type veth peer name eth0 netns {name}"]
    steps += [f"address add {HOST}/30 dev {name}", f"link set {name} up"]
    steps += [f"-n {name} address add {GUEST}/30 dev eth0", f"-n {name} link set eth0 up", f"-n {name} link set lo up"]
    try:
        for step in steps:
            subprocess.run([ip, *step.split()], check=True)
        yield [ip, "netns", "exec", name]
    finally:
        subprocess.run([ip, "link", "delete", name])
        subprocess.run([ip, "netns", "delete", name])


@pytest.fixture
def launch(tmp_path):
    with ExitStack() as running:

        def start(command, environment=None):
            log = running.enter_context(open(tmp_path / "log", "a"))
            process = running.enter_context(
                subprocess.Popen(command, env=environment, cwd=tmp_path, stdout=log, stderr=log)
            )
            running.callback(process.terminate)

        yield start
    print((tmp_path / "log").read_text())


def test_the_compose_file_s_commands(services, other_machine, launch, program, free_ports, tmp_path):
    database_port, redis_port, web_port = free_ports(3)
    state, data = tmp_path / "state", tmp_path / "data"
    not_root = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]  # PostgreSQL insists
    (tmp_path / "password").write_text("database-secret")
    initdb = [
        program("initdb"),
        "-D",
        "database",
        "-U",
        "kindling",
        "-A",
        "scram-sha-256",
        "--pwfile=password",
        "-N",
        "-E",
        "UTF8",
    ]
    subprocess.run([*not_root, *initdb], cwd=tmp_path, check=True, capture_output=True)
    launch([*not_root, program("postgres"), "-D", "database", "-p", str(database_port), "-h", "127.0.0.1", "-k", ""])
    launch([find_redis(), *services["redis"]["command"][1:], "--bind", HOST, "--port", str(redis_port)])

    def here(text):
        text = text.replace("postgres:5432/kindling", f"127.0.0.1:{database_port}/postgres")
        return (
            text.replace("redis:6379", f"{HOST}:{redis_port}")
            .replace("0.0.0.0", "127.0.0.1")
            .replace("4040", str(web_port))
        )

    def as_in(name, *command):
        """A command and its environment, as in that container."""
        variables = {key: here(value) for key, value in services[name]["environment"].items()}
        variables |= {"KINDLING_HOME": str(state), "KINDLING_DATA": str(data), "PATH": os.environ["PATH"]}
        hide_state = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs "$KINDLING_HOME" && exec "$@"', "-"]
        prefix = [] if "database" in services[name]["networks"] else [*other_machine, *hide_state]
        return [*prefix, *(command or [*KINDLING, *map(here, services[name]["command"])])], variables

    def works(command, environment):
        return subprocess.run(command, env=environment, capture_output=True).returncode == 0

    wait_for(lambda: works(*as_in("migrate")))
    for name in ("web", "dispatcher", "recorder", "drivers", "worker", "worker"):
        launch(*as_in(name))
    for name in ("web", "dispatcher", "recorder", "drivers", "worker"):
        _, executable, *arguments = map(here, services[name]["healthcheck"]["test"])
        check = as_in(name, *(KINDLING if executable == "kindling" else [sys.executable]), *arguments)
        wait_for(lambda: works(*check), period=0.5)  # noqa: B023

    command, environment = as_in("web", *KINDLING, "token", "student", "--code")
    client = Client(
        f"http://127.0.0.1:{web_port}", subprocess.check_output(command, env=environment, text=True).strip()
    )
    ranks = client.result(client.submit(app="pagerank", dataset=client.upload("edges", "a b\nb a\n")))["ranks"]
    assert [item["rank"] for item in ranks] == pytest.approx([0.5, 0.5])
    client.wait(
        script := client.submit(
            code="import pyspark; print(pyspark.SparkContext().range(9).keyBy(bool).groupByKey().count())"
        )
    )
    assert client.log(script) == "2\n"
    with requests.Session() as browser:
        link = re.search(r"http://\S+/sign-in/\S+", (tmp_path / "log").read_text())[0]
        browser.get(link)
        wait_for(
            lambda: "groupByKey at main.py:1" in browser.get(f"http://localhost:{web_port}/submissions/{script}").text
        )

    # Even unconfined, a worker's process finds neither the state nor the database, although it finds Redis.
    reaches = "import socket, sys; socket.create_connection((sys.argv[1], sys.argv[2]), 2)"
    assert works(*as_in("worker", sys.executable, "-c", reaches, HOST, str(redis_port)))
    for address in (HOST, "127.0.0.1"):
        assert not works(*as_in("worker", sys.executable, "-c", reaches, address, str(database_port)))
    assert (state / "secret-key").exists() and not works(*as_in("worker", "cat", str(state / "secret-key")))


TLS_PROXY = """
import asyncio, ssl, sys

async def copy(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
    writer.close()

async def relay(reader, writer):
    behind_reader, behind_writer = await asyncio.open_connection("127.0.0.1", sys.argv[2])
    await asyncio.gather(copy(reader, behind_writer), copy(behind_reader, writer), return_exceptions=True)

async def main():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("tls.pem")
    await (await asyncio.start_server(relay, "127.0.0.1", sys.argv[1], ssl=context)).serve_forever()

asyncio.run(main())
"""


def test_behind_a_tls_proxy(new_service, launch, browser, program, free_ports, tmp_path):
    public = f"https://class.localhost:{(port := free_ports(1)[0])}"
    service = new_service(slots=1, flags=["--public-url", public])
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=class.localhost -keyout tls.pem -out tls.pem"
    subprocess.run([program("openssl"), *certificate.split()], cwd=tmp_path, check=True, capture_output=True)
    launch([sys.executable, "-c", TLS_PROXY, str(port), str(service.port)])
    with browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()

        def sign_in():
            with suppress(Exception):  # until the proxy listens
                return page.goto(re.search(r"https://\S+/sign-in/\S+", service.output)[0])

        wait_for(sign_in, 20)
        page.get_by_label("Upload a file").set_input_files(ROOT / "examples/links.txt")
        page.get_by_role("button", name="Run").click()
        page.wait_for_selector("#result")
        assert page.url.startswith(public) and all(cookie["secure"] for cookie in context.cookies())
    assert requests.get(service.address, headers={"Host": "elsewhere.example"}).status_code == 400
