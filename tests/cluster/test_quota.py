"""The folder counts against the quota while code writes to it."""

import fcntl
import shutil

import pytest

from engine.core.units import GB, MB
from jobs.driver.disk import space_used
from tests.cluster.conftest import query
from tests.cluster.test_folder_in_code import folder_of, output_of, put
from tests.cluster.test_kernels import Console
from tests.harness.service import wait_for

ROOM = 8 * MB
PRELUDE = """
import os, time
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
sc = spark.sparkContext
home = os.path.expanduser("~")

def trickle(name):
    with open(f"{home}/{name}", "wb", buffering=0) as file:
        for _ in range(300):
            file.write(bytes(2**20))
            time.sleep(0.03)

def megabytes(count):
    return sc.range(count, numSlices=3).map(lambda n: "x" * 2**20)
"""


@pytest.fixture(scope="module")
def hoarder(service):
    """Their one dataset is said to take all of the quota but `ROOM`."""
    client = service.client("hoarder", "--code")
    client.dataset = client.upload("archive.txt", "small in truth")
    leave_room(service, client, ROOM)
    return client


def leave_room(service, client, room):
    query(service, "UPDATE jobs_dataset SET size = ? WHERE id = ?", 10 * GB - room, client.dataset)


@pytest.fixture
def folder(service, hoarder):
    """With one older output in it, which no test may lose."""
    place = folder_of(service, "hoarder")
    put(place, {"older/part-00000": "precious\n"})
    yield place
    assert [file.read_text() for file in (place / "older").iterdir()] == ["precious\n"]
    for path in place.iterdir():
        if not path.is_symlink():
            shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.fixture(scope="module")
def console(hoarder):
    opened = Console(hoarder)
    opened.run(PRELUDE + "kept = 42")
    yield opened
    hoarder.session.delete(opened.address)


OVERWRITE = "megabytes(12).map(lambda line: [line]).toDF().write.mode('overwrite').text('~/older')"
WRITES = {
    "at once": "open(home + '/big', 'wb').write(bytes(12 * 2**20))",
    "on and on": "trickle('big')",
    "in tasks": "sc.range(2, numSlices=2).foreach(trickle)",
    "by a command": "!for n in $(seq 300); do head -c 1M /dev/zero >> ~/big; sleep 0.03; done",
    "empty files": "for n in range(2500): open(f'{home}/{n}', 'w').close()",
    "an overwrite": OVERWRITE,
}


@pytest.mark.parametrize("way", WRITES)
def test_only_the_cell_fails(console, folder, way):
    output = console.run(WRITES[way])
    assert output["ename"] == "QuotaExceededError" and "10 GB (KINDLING_USER_QUOTA)" in output["evalue"]
    assert console.value("kept") == "42"
    assert space_used(folder) < 200 * MB


@pytest.mark.parametrize("way", ["at once", "an overwrite"])
def test_a_script_fails(hoarder, folder, way):
    ended = hoarder.wait(hoarder.submit(code=PRELUDE + WRITES[way]))
    assert ended["state"] == "failed" and "passed your quota" in ended["error"]
    assert not list(folder.glob("_temporary*"))


def test_somebody_over_the_quota_can_read_and_delete_and_then_write(console, folder, tmp_path):
    (tmp_path / "elsewhere").write_bytes(bytes(6 * ROOM))
    assert console.value("kept") == "42"
    (tmp_path / "elsewhere").unlink()  # so the disk's free space does not show that the folder has grown
    (folder / "big").write_bytes(bytes(3 * ROOM))
    assert console.value("sc.textFile('~/older').collect()") == "['precious']"
    assert console.run("sc.range(2).saveAsTextFile('~/more')")["ename"] == "QuotaExceededError"
    assert console.run("os.remove(home + '/big')")["status"] == "ok"
    assert console.value("megabytes(6).saveAsTextFile('~/more'); sc.textFile('~/more').count()") == "6"


def test_room_that_is_made_among_the_datasets_reaches_a_running_kernel(service, hoarder, console, folder):
    leave_room(service, hoarder, 3 * ROOM)
    wait_for(lambda: console.run("megabytes(12).saveAsTextFile('~/more')")["status"] == "ok")
    leave_room(service, hoarder, ROOM)


def test_a_job_that_only_reads_is_not_blamed_for_another_s_write(service, hoarder, console, folder, start):
    code = "SparkContext().range(1, numSlices=1).foreach(lambda n: (mark('ready'), until('go'))); print('unharmed')"
    reader = start(service, hoarder, code).reaches("ready")
    assert console.run(WRITES["on and on"])["ename"] == "QuotaExceededError"
    reader.tell("go")
    assert reader.output() == "unharmed"


def test_a_kernel_that_writes_on_in_the_background_is_ended(hoarder, folder):
    kernel = Console(hoarder)
    kernel.run(PRELUDE + "import threading\nthreading.Thread(target=trickle, args=['big']).start()")
    wait_for(lambda: "because it went on writing" in hoarder.session.get(f"{kernel.address}/log").text)


def test_a_dead_writer_s_drafts_are_removed_and_a_living_one_s_are_not(hoarder, folder):
    dead, living = "work/_temporary-0123456789ab", "work/_temporary-ba9876543210"
    put(folder, {f"{dead}/part": "x" * 2 * ROOM, f"{living}/lock": ""})
    with open(folder / living / "lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        listed = output_of(hoarder, code="import os\nprint(*os.listdir(os.path.expanduser('~/work')))")
    assert f"work/{listed}" == living


def test_a_directory_that_may_not_be_listed_is_opened_to_be_counted(tmp_path):
    (tmp_path / "closed").mkdir(mode=0o300)
    (tmp_path / "closed/big").write_bytes(bytes(MB))
    assert space_used(tmp_path) > MB and (tmp_path / "closed").stat().st_mode & 0o700 == 0o700


def test_a_private_directory_is_held_to_the_quota_and_deleting_its_submission_frees_it(hoarder, folder):
    def run(code):
        return hoarder.wait(hoarder.submit(code=PRELUDE + code))

    first = run("megabytes(5).saveAsTextFile('out')")
    assert first["state"] == "succeeded" and 5 * MB < first["size"] < 6 * MB
    refused = run("megabytes(5).saveAsTextFile('out')")
    assert "passed your quota" in refused["error"] and refused["size"] < MB  # Spark's writer committed nothing
    stopped = run("home = '.'; trickle('big')")
    assert "of submissions' outputs" in stopped["error"] and stopped["size"] < 200 * MB

    assert hoarder.request("PUT", "files/note", data="x").status_code == 413
    assert run("print(sc.textFile('~/older').count())")["state"] == "succeeded"
    talkative = run("print('x' * 2**21)")
    query = "SELECT id, sha2(string(id), 256) FROM range(20000)"
    large_result = hoarder.wait(hoarder.submit(app="sql", params={"query": query}))
    assert "passed your quota" in talkative["error"]
    assert "passed your quota" in large_result["error"] and large_result["size"] < MB

    for ended in (first, stopped, talkative):
        assert hoarder.request("DELETE", f"submissions/{ended['id']}").status_code == 204
    assert hoarder.request("GET", f"applications/{first['applications'][0]}").status_code == 404
    assert hoarder.request("PUT", "files/note", data=bytes(5 * MB)).status_code == 201


def test_what_another_running_script_keeps_counts_and_it_can_be_deleted_as_it_stops(service, hoarder, folder, start):
    holder = start(service, hoarder, "open('big', 'wb').write(bytes(5 * 2**20)); mark('ready'); until('never')")
    holder.reaches("ready")
    wait_for(lambda: int(service.board.redis.get(f"submission:{holder.id}:size") or 0) > 5 * MB)
    second = hoarder.wait(hoarder.submit(code=PRELUDE + "megabytes(5).saveAsTextFile('out')"))
    assert "passed your quota" in second["error"]
    assert hoarder.request("DELETE", f"submissions/{holder.id}").status_code == 409
    holder.cancel()
    assert hoarder.request("DELETE", f"submissions/{holder.id}").status_code == 204
    assert not holder.work.parent.exists()
