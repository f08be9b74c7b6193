import os
import random
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError, SparkException
from engine.mapreduce import keys, map_reduce
from engine.mapreduce.job import Job
from tests.harness.service import KINDLING, outside_environment

EXAMPLES = Path(__file__).parents[2] / "examples" / "mapreduce"
IN_BYTES = {**os.environ, "LC_ALL": "C"}


def shell(command, directory):
    return subprocess.run(command, shell=True, cwd=directory, env=IN_BYTES, capture_output=True, check=True).stdout


@pytest.fixture
def run(sc, tmp_path):
    def job(content, mapper=None, reducer=None, variables=(), **properties):
        (tmp_path / "in.txt").write_bytes(content)
        given = {name.replace("_", "."): str(value) for name, value in properties.items()}
        Job([str(tmp_path / "in.txt")], str(tmp_path / "out"), mapper, None, reducer, [], dict(variables), given).run(
            sc
        )
        return [part.read_bytes() for part in sorted((tmp_path / "out").glob("part-*"))]

    return job


def test_the_command_gives_what_the_shell_s_pipeline_does(tmp_path):
    draw = random.Random(0)
    lines = [" ".join(draw.choices(["a", "B", "é", "ab", "a!", "10", "9"], k=draw.randrange(6))) for _ in range(3000)]
    (tmp_path / "in").mkdir()
    for name, part in (("one", lines[:1000]), ("two", lines[1000:])):
        (tmp_path / "in" / name).write_text("".join(f"{line}\n" for line in part))
    flags = ["-files", f"{EXAMPLES}/mapper.py,{EXAMPLES}/reducer.py#sum", "-input", "in", "-output", "out"]
    flags += ["-mapper", "mapper.py", "-combiner", "python3 sum", "-reducer", "./sum", "--master", "local[2]"]
    done = subprocess.run(
        [*KINDLING, "mapreduce", *flags], cwd=tmp_path, env=outside_environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    expected = shell(f"cat in/* | python3 {EXAMPLES}/mapper.py | sort | python3 {EXAMPLES}/reducer.py", tmp_path)
    assert (tmp_path / "out" / "part-00000").read_bytes() == expected and (tmp_path / "out" / "_SUCCESS").exists()
    for counter in (f"Empty lines={lines.count('')}", "Map input records=3000", "Reduce input records=21"):
        assert f"\t{counter}\n" in done.stderr


def test_any_bytes_and_lines_without_a_tab_pass_as_through_sort(run, tmp_path):
    (output,) = run(b"b\t2\n\xff\t1\nb\t10\nb\n\na\tx\ty\nb\t2", "cat", "uniq -c")
    assert output == shell("sort in.txt | uniq -c", tmp_path)


def test_a_mapper_that_fails_fails_the_job_with_its_stderr(run, tmp_path):
    with pytest.raises(SparkException, match=r"(?s)mapper `sh -c .* exited with code 3.*no such column"):
        run(b"x\n", "sh -c 'echo no such $WHAT >&2; exit 3'", variables={"WHAT": "column"})
    assert not (tmp_path / "out").exists()


def test_keys_are_partitioned_and_sorted_by_their_fields(run):
    rows = [(town, year) for town in "abcdef" for year in (9, 100, 20)]
    parts = run(
        "".join(f"{town}.{year}.v\n" for town, year in rows).encode(),
        stream_map_output_field_separator=".",
        stream_num_map_output_key_fields=2,
        map_output_key_field_separator=".",
        mapreduce_partition_keypartitioner_options="-k1,1",
        mapreduce_partition_keycomparator_options="-k1,1r -k2,2nr",
        mapred_reduce_tasks=3,
    )
    towns = [sorted({line[0] for line in part.decode().splitlines()}, reverse=True) for part in parts]
    assert len(parts) == 3 and sorted(sum(towns, [])) == list("abcdef") and sum(map(bool, towns)) > 1  # noqa: RUF017
    assert [part.decode() for part in parts] == [
        "".join(f"{town}.{year}\tv\n" for town in own for year in (100, 20, 9)) for own in towns
    ]


def test_with_no_reducers_the_mappers_write_and_know_their_file(run):
    command = """sh -c 'cat; basename "$mapreduce_map_input_file"; echo $my_flag'"""
    assert run(b"z\na\n", command, mapreduce_job_reduces=0, mapreduce_job_maps=1, my_flag="on") == [
        b"z\na\nin.txt\non\n"
    ]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"mapper": "no-such-program"}, "cannot be started"),
        ({"mapper": "cat | sort"}, "without a shell"),
        ({"reducer": "aggregate"}, "Java"),
        ({"stream_map_input": "typedbytes"}, "not supported"),
        ({"mapreduce_partition_keycomparator_options": "-k0"}, "no option"),
    ],
)
def test_what_cannot_run_is_named(run, options, words):
    with pytest.raises((InputError, SparkException), match=words):
        run(b"x\n", **options)


@given(
    st.lists(st.lists(st.sampled_from(["", "a", "ab", "b", "-2", "10", "9.5"]), min_size=1, max_size=3).map(":".join)),
    st.sampled_from(["-k2,2nr -k1,1", "-k1,1r", "-n", "-k2", "-k1.2,1.2r -k3,3n"]),
)
def test_the_order_is_sort_s(lines, options):
    chosen = keys.parse_spans(options)
    found = sorted((line.encode() for line in lines), key=lambda line: keys.sort_key(chosen, b":", (line, b"")))
    if "." not in options or all(len(line.partition(":")[0]) > 1 for line in lines):  # sort would read on past a field
        text = "".join(f"{line}\n" for line in lines).encode()
        assert (
            found
            == subprocess.run(
                ["sort", "-t:", *options.split()], input=text, env=IN_BYTES, capture_output=True
            ).stdout.splitlines()
        )


@given(st.lists(st.integers(0, 30)), st.integers(1, 3))
def test_functions_meet_each_key_once_and_in_order(sc, numbers, reducers):
    def total(key, values):
        yield key, sum(values)

    options = {"combiner": total, "partitioner": lambda key, count: key % count, "reducers": reducers}
    found = map_reduce(sc.parallelize(numbers, 3), lambda number: [(number, 1)], total, **options).glom().collect()
    assert found == [
        sorted(pair for pair in Counter(numbers).items() if pair[0] % reducers == own) for own in range(reducers)
    ]


def test_a_reducer_that_returns_its_pair_is_told_to_yield(sc):
    with pytest.raises((InputError, SparkException), match="Use yield"):
        map_reduce(sc.range(3), lambda number: [(number, 1)], lambda key, values: (key, sum(values))).collect()
