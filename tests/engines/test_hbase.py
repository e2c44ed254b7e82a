"""The real HBase, and `shufflelab hbase-streaming` over it on the real Hadoop Streaming."""

import itertools
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from base64 import b64decode, b64encode
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import happybase
import psutil
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import solutions.hbase
from graders.public.hbase.counting import FIVE_COUNTERS, SEVEN_VISITS
from shufflelab.cli import main
from shufflelab.engines import servers
from shufflelab.engines.hadoop import files
from shufflelab.engines.hbase import gateway, tables
from shufflelab.engines.hbase.formats import (
    JSON_INPUT,
    PUT_OUTPUT,
    Edit,
    InputFormat,
    OutputFormat,
)
from shufflelab.engines.hbase.job import streaming, summary
from shufflelab.engines.hbase.options import PACKAGE
from shufflelab.errors import InputError, JobFailed
from shufflelab.notebook import hbase as notebook
from tests.engines.test_hadoop import lay_out_client
from tests.engines.test_hbase_formats import AWKWARD
from tests.engines.test_servers import family, survivors
from tests.waiting import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.group("engines-hbase")]
SCRIPTS = Path(solutions.hbase.__file__).with_name("scripts")
NUMBERS = itertools.count()


@pytest.fixture
def address(tmp_path, monkeypatch):
    (folder := tmp_path / "my jobs [1], é").mkdir()
    monkeypatch.chdir(folder)
    return servers.up("hbase").address


def new_table(*families, splits=()):
    name = f"t{next(NUMBERS)}_{os.urandom(3).hex()}"
    tables.create(name, *families or ["f"], splits=splits)
    return name


def contents(name, **options):
    """As a student's own client sees it."""
    running = servers.status("hbase")
    with closing(happybase.Connection(running.host, running.port)) as connection:
        return dict(connection.table(name).scan(**options))


def reading(table, format="JSON"):
    return f"-D map.input.table={table} -inputformat {format}TableInputFormat"


def writing(table, format="List"):
    return f"-D reduce.output.table={table} -outputformat {format}TableOutputFormat"


def job(flags):
    return summary(streaming(shlex.split(flags)))


def test_the_seven_visits_give_the_five_counters(address):
    visit, counter = new_table("details", splits=["user2", "user9"]), new_table("details")
    notebook.load(visit, ((key, {"details:page": page}) for key, page in SEVEN_VISITS.items()))
    Path("map.py").write_text("#!/usr/bin/env python3\n" + solutions.hbase.visit_mapper)
    result = CliRunner().invoke(
        main,
        [
            *("hbase-streaming", "-files", f"map.py,{SCRIPTS}/visit_reducer.py#reduce.py"),
            *("-libjars", "build/hbase-streaming.jar", "-D", f"map.input.table={visit}"),
            *("-D", "map.input.columns=details:", "-D", f"reduce.output.table={counter}"),
            *("-input", "any text", "-inputformat", f"{PACKAGE}JSONTableInputFormat"),
            *("-output", "the same", "-outputformat", f"{PACKAGE}ListTableOutputFormat"),
            *("-mapper", "map.py", "-reducer", "python reduce.py", "-numReduceTasks", "2"),
        ],
    )
    assert result.exit_code == 0, result.output
    assert contents(counter) == {
        key.encode(): {b"details:count": b"%d" % total} for key, total in FIVE_COUNTERS.items()
    }
    for counted in ("3  Regions read", "7  Rows read", "7  Map output records", "5  Puts"):
        assert f" {counted}\n" in result.stderr
    assert list(Path().iterdir()) == [Path("map.py")]


def test_from_a_file_to_a_table_and_back_to_files(address):
    table = new_table("f", "g")
    saved = "\ufeffr1;f:a;<é>\t;11\r\nr1;f:b;no\r\nr1;g:c;;12\r\nr2;f:b;no"
    Path("cells, new.txt").write_bytes(saved.encode())
    separator = "-D 'stream.reduce.output.field.separator=;'"
    assert job(f"-input 'cells, new.txt' {writing(table, 'Put')} {separator}")["Puts"] == 4
    chosen = "-D 'map.input.columns=f:a g' -D map.input.timestamp=yes"
    job(f"{reading(table, 'XML')} {chosen} -output out -mapper cat -numReduceTasks 0")
    assert Path("out/part-00000").read_text(encoding="utf-8") == (
        "r1\t<row><column><name>f:a</name><value>&lt;é&gt;&#9;</value><timestamp>11</timestamp>"
        "</column><column><name>g:c</name><value></value><timestamp>12</timestamp></column></row>\n"
    )


def test_any_bytes_survive_in_binary_mode(address):
    """Each example makes the trip through HBase, and then all make it through Hadoop."""
    source, target = new_table(), new_table()
    sent = {}

    @given(st.dictionaries(AWKWARD.map(b"f:".__add__), AWKWARD, min_size=1, max_size=4))
    def round_trip(cells):
        row = b"r\xff\0 %04d" % len(sent)
        lines = (b"\t".join([row, *map(b64encode, cell)]) for cell in cells.items())
        gateway.write(address, source, map(OutputFormat(PUT_OUTPUT, [b"f"], True).edit, lines))
        sent[row] = cells
        [found] = gateway.scan(address, source, start=row)
        _, text = InputFormat(JSON_INPUT, binary=True).line(*found).split(b"\t")
        assert {b64decode(c): b64decode(v["value"]) for c, v in json.loads(text).items()} == cells

    round_trip()
    sent[b"all"] = {b"f:" + bytes(range(256)): bytes(range(256)) * 4000, b"f:": b""}
    notebook.load(source, [(b"all", sent[b"all"])])
    Path("copy.py").write_text(
        "import json, sys\n"
        "for row, text in (line.split(b'\\t') for line in sys.stdin.buffer):\n"
        "    for name, cell in json.loads(text).items():\n"
        "        sys.stdout.buffer.write(row + f'\\t{name}\\t{cell[\"value\"]}\\n'.encode())\n"
    )
    binary = "-D map.input.isbinary=1 -D reduce.output.binary=on"
    scripts = "-files copy.py -mapper 'python -I copy.py' -reducer cat"
    job(f"{reading(source)} {writing(target, 'Put')} {binary} {scripts}")
    assert contents(target) == sent


def test_edits_of_a_row_take_effect_in_the_order_written(address):
    table = new_table("f", "g")
    edit = st.tuples(
        st.sampled_from([b"a", b"b"]),
        st.sampled_from([b"f:x", b"f:y", b"g:x", b"f"]),
        st.booleans(),
    )

    @settings(max_examples=30)
    @given(st.lists(edit, min_size=2, max_size=10))
    def in_order(steps):
        prefix, expected, edits = b"%04d" % next(NUMBERS), {}, []
        for number, (row, column, put) in enumerate(steps):
            value = b"%d" % number if put and b":" in column else None
            edits.append(Edit(prefix + row, column, value))
            cells = expected.get(prefix + row, {})
            cells = {name: held for name, held in cells.items() if not name.startswith(column)}
            expected[prefix + row] = cells | ({column: value} if value else {})
        gateway.write(address, table, edits)
        assert contents(table, row_prefix=prefix) == {k: v for k, v in expected.items() if v}

    in_order()


def test_a_job_may_edit_the_table_that_it_reads(address):
    """It sees none of its own rows, and a delete and then a put leaves the put."""
    table = new_table()
    keys = [f"r{number:03d}" for number in range(300)]
    notebook.load(table, ((key, {"f:a": "1 2", "f:b": "3"}, 50) for key in keys))
    Path("edit").write_text(
        "while IFS='\t|' read row a b; do echo \"note $row\" | grep r007 >&2\n"
        'printf "delete\\t$row\\tf:a\\nput\\t$row\\tf:a\\t$b$MARK$a\\n"\n'
        'printf "put\\t$row\\tf:b\\tnew\\t60\\ndelete\\t$row\\tf:b\\t55\\n"\n'
        'printf "put\\t${row}x\\tf:c\\tv\\nput\\t$row\\tf:c\\tv\\ndelete\\t$row\\tf:c\\n"; done\n'
    )
    flags = f"{reading(table, 'List')} {writing(table)} -D map.input.value.separator=|"
    done = streaming(shlex.split(f"{flags} -files edit -mapper ./edit -cmdenv MARK=+"))
    assert (summary(done)["Rows read"], summary(done)["Deletes"]) == (300, 900)
    assert done.said == ["note r007"]
    assert contents(table) == {
        **{key.encode(): {b"f:a": b"3+1 2", b"f:b": b"new"} for key in keys},
        **{f"{key}x".encode(): {b"f:c": b"v"} for key in keys},
    }


@pytest.fixture(scope="module")
def awkward_table():
    servers.up("hbase")
    table = new_table()
    notebook.load(table, [("a", {"f:q": "fine"}), ("b", {"f:q": "two\nlines"})])
    return table


@pytest.mark.parametrize(
    ("format", "scripts", "shown"),
    [
        (
            "JSON",
            r"""-mapper cat -reducer 'printf "put\ta\tf:q\tchanged\nput\tb\toops\n"'""",
            r"Line 2 of a task's output: ListTableOutputFormat cannot read 'put\tb\toops'",
        ),
        ("List", "-mapper 'sed d'", r"row 'b', column 'f:q', value 'two\nlines'"),
        (
            "JSON",
            r"""-mapper 'python -c "print(*dict(put=1, a=2), end=str()); 1 / 0"'""",
            "ZeroDivisionError: division by zero",
        ),
        pytest.param("JSON", "-mapper absent.py", "Send it with -files", marks=pytest.mark.full),
    ],
    ids=["malformed line", "value that cannot be carried", "script raises", "script missing"],
)
def test_a_failed_job_says_why_and_changes_nothing(format, scripts, shown, address, awkward_table):
    before = contents(awkward_table)
    with pytest.raises(JobFailed) as raised:
        job(f"{reading(awkward_table, format)} {writing(awkward_table)} {scripts}")
    assert shown in str(raised.value)
    assert str(raised.value).endswith(f"Nothing was written to {awkward_table}.")
    assert contents(awkward_table) == before


@pytest.mark.parametrize("role", ["mapper", pytest.param("reducer", marks=pytest.mark.full)])
def test_a_bad_first_line_is_named_with_files_as_with_a_table(role, address, awkward_table):
    Path("script.py").write_text("#!/no/such/python\n")
    Path("lines.txt").write_text("a\n")
    for source in ("-input lines.txt", reading(awkward_table)):
        with pytest.raises(JobFailed) as raised:
            job(f"{source} -output out -files script.py -{role} script.py")
        shutil.rmtree("out", ignore_errors=True)
        assert str(raised.value) == (
            "script.py cannot be run: No such file or directory. Check its #! line."
        )


def test_what_is_missing_is_reported_before_hadoop_starts(address, awkward_table, monkeypatch):
    monkeypatch.setattr("shufflelab.engines.hadoop.streaming", pytest.fail)
    for flags, message in [
        (f"{reading('absent')} -output o", f"no table 'absent'. Its tables: .*{awkward_table}"),
        (f"{reading(awkward_table)} {writing('absent')}", "no table 'absent'"),
        (f"{reading(awkward_table)} -Dmap.input.columns=g:q -output o", "no column family 'g'"),
    ]:
        with pytest.raises(InputError, match=message):
            job(flags)


def test_an_existing_cluster_is_read_but_its_tables_are_not_replaced(
    address, awkward_table, tmp_path, monkeypatch
):
    monkeypatch.setenv("SHUFFLELAB_ENGINES_HOME", str(tmp_path))
    monkeypatch.setenv("SHUFFLELAB_HBASE_ADDRESS", address)
    with pytest.raises(InputError, match="names an existing cluster"):
        notebook.new_table(awkward_table, "f")
    assert notebook.read(awkward_table).to_dict() == {"f:q": {"a": "fine", "b": "two\nlines"}}


def test_many_idle_connections_do_not_shut_out_the_next(address, awkward_table):
    with ExitStack() as held:
        for _ in range(40):
            connection = held.enter_context(closing(gateway.connect(address, seconds=60)))
            assert awkward_table.encode() in connection.tables()


@pytest.mark.full
def test_it_survives_a_laptops_sleep(address):
    """Longer than ZooKeeper's stock session, a scanner's lease and an idle connection's life."""
    table = new_table()
    notebook.load(table, ((f"r{number:02d}", {"f:q": "v"}) for number in range(50)))
    running, kept, rows = (
        servers.status("hbase"),
        notebook.table(table),
        gateway.scan(address, table),
    )
    next(rows)
    try:
        for pid in running.pids.values():
            os.kill(pid, signal.SIGSTOP)
        time.sleep(130)
    finally:
        for pid in running.pids.values():
            os.kill(pid, signal.SIGCONT)
    time.sleep(15)  # a master that had lost its session would have ended by now
    assert servers.status("hbase") == running
    assert len(list(rows)) == 49
    kept.put("woken", {"f:q": "v"})
    assert len(contents(table)) == 51
    assert contents(new_table()) == {}


@pytest.mark.full
@pytest.mark.parametrize("end", ["down", "kill"])
def test_it_keeps_its_tables(end, address):
    table = new_table()
    notebook.load(table, [("kept", {"f:q": end})])
    members = family(running := servers.status("hbase"))
    if end == "kill":
        os.kill(running.pids["master"], signal.SIGKILL)
        wait_for(lambda: not servers.status("hbase").running)
    else:
        servers.down("hbase")
    servers.up("hbase")
    assert survivors(members) == []
    assert contents(table) == {b"kept": {b"f:q": end.encode()}}


@pytest.mark.full
def test_hadoop_home_runs_the_job_and_hdfs_holds_its_edits(address, tmp_path, monkeypatch):
    servers.up("hadoop")
    hdfs, table = servers.instance("hadoop"), new_table()
    notebook.load(table, [("a", {"f:q": "v"})])
    lay_out_client(hdfs, tmp_path)
    monkeypatch.setenv("HADOOP_HOME", str(tmp_path))
    rename = shlex.quote("sed 's/a/b\tf:r/'")
    job(f"{reading(table, 'List')} {writing(table, 'Put')} -mapper {rename}")
    assert contents(table) == {b"a": {b"f:q": b"v"}, b"b": {b"f:r": b"v"}}
    assert "shufflelab-" not in files.shell("-ls", "hdfs:///tmp")


def peak_of_any_python(flags):
    """Run the command, and return the most memory that it or any one task or script held."""
    peak, python = 0, psutil.Process().exe()
    command = [sys.executable, "-m", "shufflelab", "hbase-streaming", *shlex.split(flags)]
    with psutil.Popen(command, stdin=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                members = [process, *process.children(recursive=True)]
                sizes = [each.memory_info().rss for each in members if each.exe() == python]
                peak = max([peak, *sizes])
            time.sleep(0.2)
    assert (process.returncode, peak > 0) == (0, True)
    return peak


@pytest.mark.full
def test_a_million_rows_over_four_regions_count_right_in_flat_memory(address):
    visit = new_table("details", splits=["user1", "user2", "user3"])
    Path("fill.py").write_text(
        "for n in range(int(input())):\n"
        "    print(f'user{n % 4}{n % 25:02d}_{n}\\tdetails:page\\t/{n // 100 % 10}')\n"
    )
    scripts = (
        f"-files {SCRIPTS}/visit_mapper.py,{SCRIPTS}/visit_reducer.py "
        "-mapper 'python visit_mapper.py' -reducer 'python visit_reducer.py'"
    )
    peaks = {}
    for rows in (10_000, 1_000_000):
        counter = new_table("details")
        Path("rows.txt").write_text(str(rows))
        fill = f"-input rows.txt {writing(visit, 'Put')} -files fill.py -mapper 'python fill.py'"
        count = f"{reading(visit)} {writing(counter)} {scripts}"
        peaks[rows] = max(map(peak_of_any_python, [fill, count]))
        totals = [cells[b"details:count"] for cells in contents(counter).values()]
        assert totals == [b"%d" % (rows // 1000)] * 1000
    assert len(gateway.regions(address, visit)) == 4
    assert peaks[1_000_000] < peaks[10_000] + 20e6, peaks
