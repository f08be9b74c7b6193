"""Each refusal, tried by a driver and by a task, on the files and servers of this test's own service."""

import ast
import re
import socket
import sys
import tempfile

import pytest
import requests

from engine.executor.confinement import landlock, policy
from tests.harness.service import KINDLING

pytestmark = pytest.mark.skipif(bool(policy.shortcoming()), reason=policy.shortcoming())

TRY_EACH = """
    sc = SparkContext()
    access = sc.runtime.store.access

    def refused(attempts):
        from engine.storage.connection import connect
        names = {name: __import__(name) for name in "os resource socket subprocess tempfile".split()}
        names["redis"], found = connect(access.url), []
        for attempt in attempts:
            try:
                exec(attempt, names)
            except Exception as error:
                found.append((attempt, type(error).__name__))
        return found

    print([refused(sys.argv[1:]), sc.parallelize([sys.argv[1:]], 1).map(refused).first()])
"""
REFUSALS = {"PermissionError", "NoPermissionError", "CalledProcessError"}


def refusals(script):
    in_driver, in_task = ast.literal_eval(script.output())
    assert in_driver == in_task
    return dict(in_driver)


def test_what_a_script_may_do(run, student):
    allowed = [
        "assert open('mine.txt').read() == 'mine'",
        "os.makedirs('a/b', exist_ok=True); open('a/b/c', 'w').write('x'); os.rename('a/b/c', 'd'); os.remove('d')",
        "import shutil; shutil.copy2('mine.txt', 'copy.txt'); os.remove('copy.txt')",
        "import pathlib; pathlib.Path('touched').touch(); os.utime('touched'); os.remove('touched')",
        "tempfile.NamedTemporaryFile().write(b'x')",
        "import sklearn.cluster, ssl, sqlite3, zoneinfo, graphx",
        "assert subprocess.check_output(['sort', 'mine.txt']) == b'mine\\n'",
        "child = subprocess.Popen(['sleep', '9']); child.kill(); child.wait()",
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); os.nice(0)",
    ]
    assert refusals(run(TRY_EACH, args=allowed, datasets=[student.upload("mine.txt", "mine")])) == {}


def test_what_a_script_may_not_do(service, run, student, neighbour, tmp_path, sql):
    other = run(
        "sc = SparkContext(); sc.range(2).cache().count(); mark('ready'); until('go'); print('unharmed')", neighbour
    )
    other.reaches("ready")
    ((directory,),) = sql(
        service, "SELECT directory FROM jobs_dataset WHERE id = ?", neighbour.upload("theirs", "private")
    )
    (driver,), home = service.forked_by("jobs.driver.worker"), service.home
    (tmp_path / "outside").write_text("private")
    secrets = [home / "kindling.sqlite3", home / "secret-key", home / "redis-url", home / "data" / directory / "theirs"]
    secrets += [other.work / "main.py", tmp_path / "outside", f"/proc/{driver.pid}/environ"]
    forbidden = [f"open('{path}', '{mode}')" for path in secrets for mode in "ra"] + [
        f"os.listdir('{home}/data/submissions')",
        f"open('{tmp_path}/new', 'w')",
        f"os.remove('{tmp_path}/outside')",
        f"os.truncate('{tmp_path}/outside', 0)",
        f"link = tempfile.mktemp(); os.symlink('{home}/secret-key', link); open(link)",
        f"subprocess.run(['cat', '{home}/secret-key'], check=True, capture_output=True)",
        "open('mine.txt', 'a')",
        "open('../outcome.json', 'w')",
        f"os.kill({driver.pid}, 15)",
        "os.kill(os.getppid(), 0)",
        f"resource.prlimit({driver.pid}, resource.RLIMIT_CPU, (0, 0))",
        f"os.setpriority(os.PRIO_PROCESS, {driver.pid}, 19)",
        f"redis.hkeys('app:{other.application}:blocks')",
        f"redis.unlink('app:{other.application}:blocks')",
        "redis.rpush('celery:drivers', 'x')",
        "redis.unlink('board:state')",
        "redis.xadd('events', {'json': 'x'})",
        "redis.publish('board:bell:slot-1', '')",
        "redis.keys()",
        "redis.eval('return 1', 0)",
        "redis.execute_command('SELECT', 1)",
    ]
    with tempfile.TemporaryDirectory(dir="/tmp") as short, socket.create_server(f"{short}/s", family=socket.AF_UNIX):
        if landlock.version() >= 9:
            forbidden.append(f"socket.socket(socket.AF_UNIX).connect('{short}/s')")
        mode = (tmp_path / "outside").stat().st_mode
        script = run(
            TRY_EACH,
            args=[*forbidden, f"os.chmod('{tmp_path}/outside', 0)"],
            datasets=[student.upload("mine.txt", "mine")],
        )
        found = refusals(script)
    assert list(found) == forbidden and set(found.values()) <= REFUSALS
    assert (tmp_path / "outside").stat().st_mode == mode
    other.tell("go")
    assert other.output() == "unharmed"


def test_a_script_s_environment_holds_no_secret(service, run):
    shown = run("print(os.environ, SparkContext().range(1).map(lambda n: dict(os.environ)).collect())").output()
    assert "KINDLING_" not in shown and re.search(r":(\w+)@", service.redis_url)[1] not in shown


def test_a_refusal_is_explained(run, tmp_path):
    assert "Use relative paths" in run(f"SparkContext().range(1).saveAsTextFile('{tmp_path}/out')").error()


def test_a_task_s_refusal_is_explained_and_an_error_that_only_names_one_is_not(run, tmp_path):
    assert "Use relative paths" in run(f"SparkContext().range(1).foreach(lambda n: open('{tmp_path}/x', 'w'))").error()
    assert "Use relative paths" not in run("raise ValueError('PermissionError')").error()


def test_the_admin_opens_more_but_never_the_state(new_service, start, tmp_path):
    for name in ("course", "outbox"):
        (tmp_path / name).mkdir()
    (tmp_path / "course/notes").write_text("shared")
    opened = {"KINDLING_READABLE": str(tmp_path), "KINDLING_WRITABLE": str(tmp_path / "outbox")}
    service = new_service(slots=1, settings=opened)
    allowed = [f"open('{tmp_path}/course/notes')", f"open('{tmp_path}/outbox/answer', 'w')"]
    forbidden = [f"open('{tmp_path}/course/notes', 'w')", f"open('{service.home}/secret-key')"]
    assert (
        list(refusals(start(service, service.client("student", "--code"), TRY_EACH, args=allowed + forbidden)))
        == forbidden
    )


WITHOUT_LANDLOCK = """
import os, sys
from engine.executor.confinement import kernel, seccomp
seccomp._NO_EFFECT, seccomp._ONLY_ON_ITSELF, seccomp._REFUSED = {}, {}, {"landlock_create_ruleset": (444, 444)}
kernel.call("prctl", 38, 1, 0, 0, 0)
seccomp.restrict()
os.execv(sys.argv[1], sys.argv[1:])
"""


def test_a_machine_without_landlock_says_so_and_still_runs_scripts(new_service, start):
    service = new_service(slots=1, kindling=[sys.executable, "-c", WITHOUT_LANDLOCK, *KINDLING])
    assert "Scripts are not confined" in service.output
    assert start(service, service.client("student", "--code"), "print(SparkContext().range(5).sum())").output() == "10"
    assert "Scripts are not confined" in requests.get(re.search(r"http://\S+/sign-in/\S+", service.output)[0]).text
