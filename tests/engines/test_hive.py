"""The real HiveServer2, its two clients, and the solutions' HiveQL on it."""

import os
import signal
import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from random import Random

import pytest

from data_fetch.hive import NEW_YEAR, write_hour
from data_fetch.joins import EXAMPLE, shop
from graders.public.hive.pool import awkward_pages
from shufflelab import labs
from shufflelab.engines import hive, servers
from shufflelab.engines.hive.session import gist
from shufflelab.engines.hive.target import find, parse
from shufflelab.engines.spark import hive_rules
from shufflelab.engines.spark.hiveql import run_hiveql
from shufflelab.errors import EnvironmentProblem, InputError, JobFailed
from solutions import hive as lab06
from solutions.hive.queries import ranking
from solutions.joins import totals_query
from tests.answers import specimens
from tests.engines.proxy import self_signed
from tests.engines.test_hiveql import ACCEPTED, REFUSED, TABLES
from tests.engines.test_servers import bound, family, survivors
from tests.ports import closed_address
from tests.waiting import wait_for

slow, full = pytest.mark.slow, pytest.mark.full
pytestmark = pytest.mark.group("engines-hive")


@pytest.mark.parametrize(
    ("url", "understood"),
    [
        ("jdbc:hive2://hive.example", "jdbc:hive2://hive.example:10000/"),
        (" jdbc:hive2://[::1]:7/wiki;\n", "jdbc:hive2://[::1]:7/wiki"),
        ("jdbc:hive2://h:1;user=ann@uni;ssl=true", "jdbc:hive2://h:1/;user=ann@uni;ssl=true"),
    ],
)
def test_a_url_is_understood(url, understood):
    assert parse(url).url == understood


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("jdbc:hive2://h/;user=ann;password=sesame", "Keep the password out"),
        ("jdbc:hive2://h/;ssl=true;trustStorePassword=sesame", "Keep the password out"),
        ("jdbc:hive2://ann:sesame@h/", "Keep the password out"),
        ("jdbc:hive2://h/;pwd=sesame", "'pwd' is unknown"),
        ("jdbc:hive2://h/;principal=hive/h@UNI", "'principal' is unknown"),
        ("jdbc:hive2://h/;ssl=yes", "ssl must be true or false"),
        ("jdbc:hive2://h:70000/", "looks like"),
        ("jdbc:hive2://one:1,two:2/", "one host"),
        ("jdbc:hive2://h/a`b", "looks like"),
        ("sesame:10000", "looks like"),
        ("", "looks like"),
    ],
)
def test_a_bad_url_is_refused_and_not_repeated(url, message):
    with pytest.raises(InputError, match=message) as raised:
        hive.connect(url)
    assert "sesame" not in str(raised.value)


def test_a_failed_task_is_told_by_its_root_cause():
    message = (
        "Error while compiling statement: FAILED: Execution Error. Vertex failed, vertexName=Map 1"
        "\n\tat a.B.c(B.java:1)\nCaused by: Wrapped\n\tat a.B.d(B.java:2)\nCaused by: Disk full\n"
    )
    assert gist(message) == "Execution Error.\nCaused by: Disk full"


@pytest.fixture
def password_file(tmp_path, monkeypatch):
    monkeypatch.setenv(hive.PASSWORD_SETTING, str(tmp_path / "password"))
    return tmp_path / "password"


@pytest.mark.parametrize("saved", ["sé same", "sé same\n", "\ufeffsé same\r\n\r\n"])
def test_a_password_file_is_read_as_people_save_it(saved, password_file):
    password_file.write_bytes(saved.encode())
    target = find("jdbc:hive2://127.0.0.1:1/")
    assert target.password == "sé same"
    assert "same" not in repr(target)


@pytest.mark.parametrize(
    ("saved", "message"),
    [(None, "No such file"), (b"", "one line"), (b"a\nb", "one line"), (b"\xff\xfea\0", "UTF-8")],
)
def test_a_bad_password_file_is_named(saved, message, password_file):
    if saved is not None:
        password_file.write_bytes(saved)
    with pytest.raises(InputError, match=message):
        find("jdbc:hive2://127.0.0.1:1/")


def test_a_password_goes_to_another_machine_in_plain_text_only_when_asked(password_file):
    password_file.write_text("sesame")
    with pytest.raises(InputError, match="as plain text"):
        find("jdbc:hive2://hive.invalid/")
    for choice in ("true", "false"):
        assert find(f"jdbc:hive2://hive.invalid/;ssl={choice}").password == "sesame"


def test_a_stopped_engine_says_how_to_start_it(tmp_path, monkeypatch):
    monkeypatch.setenv("SHUFFLELAB_ENGINES_HOME", str(tmp_path))
    with pytest.raises(EnvironmentProblem, match="shufflelab engines up hive"):
        hive.connect()


def test_a_server_that_is_not_there_is_one_line_and_no_log(capfd):
    with closed_address() as address:
        url = f"jdbc:hive2://{address}/"
        with pytest.raises(EnvironmentProblem, match=f"^Cannot connect to {url}: .*$"):
            hive.connect(url)
    assert capfd.readouterr().err == ""


@slow
def test_a_folder_that_hive_would_misread_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("SHUFFLELAB_ENGINES_HOME", str(tmp_path / "my engines"))
    with pytest.raises(EnvironmentProblem, match="because of the ' ' in that path"):
        servers.up("hive")


@pytest.fixture
def running():
    return servers.up("hive")


@slow
def test_only_the_owners_password_gets_in(running, password_file, tmp_path, monkeypatch):
    copy = servers.instance("hive")
    password, url = copy.secret(), f"jdbc:hive2://localhost:{running.port}/default"
    with hive.connect(url) as session:
        assert session.run("SELECT 1") == [(1,)]
        settings = session.run("SET -v")
    assert len(password) >= 32
    assert (copy.folder / "password").stat().st_mode & 0o077 == 0
    commands = [member.cmdline() for member in family(running)]
    assert password not in repr([settings, session, running, commands, servers.logs("hive", 10**6)])

    monkeypatch.setenv("SHUFFLELAB_ENGINES_HOME", str(tmp_path / "another user"))
    monkeypatch.setenv("SHUFFLELAB_HIVE_ADDRESS", running.address)
    password_file.write_text(password)
    hive.connect().close()
    password_file.write_text(password[:-1])
    for client in (hive.connect, lambda: hive.beeline("SELECT 1")):
        with pytest.raises(EnvironmentProblem, match="refused the password"):
            client()
    monkeypatch.delenv(hive.PASSWORD_SETTING)
    with pytest.raises(EnvironmentProblem, match="wants a password"):
        hive.connect()
    with pytest.raises(EnvironmentProblem, match="Cannot connect"):
        hive.connect(f"jdbc:hive2://{running.address}/;auth=noSasl")


@slow
def test_our_password_goes_to_no_other_server(running):
    assert find(f"jdbc:hive2://{running.address}/").password
    assert find(f"jdbc:hive2://{running.host}:1/").password is None
    assert find(f"jdbc:hive2://[::1]:{running.port}/").password is None


@slow
def test_a_script_gives_typed_rows_and_names_the_statement_that_failed(running):
    with hive.connect() as session:
        session.run("SET hivevar:theirs=7", {"ours": "a--b; 𝄞"})
        rows = session.run(
            "SELECT 0; -- it's a comment; no more\n"
            "SELECT '${ours}' AS a, ${theirs} AS b, 0.10 AS c, DATE '2012-01-01' AS d, NULL AS e;"
        )
        assert rows == [("a--b; 𝄞", 7, Decimal("0.1"), date(2012, 1, 1), None)]
        assert rows.columns == list("abcde")
        with pytest.raises(JobFailed, match=r"line 3 \(SELECT \* FROM nil\): .*not found 'nil'$"):
            session.run("SELECT 1;\n\nSELECT *\nFROM nil")
        assert session.run("USE default") == []
    with pytest.raises(EnvironmentProblem, match="is closed"):
        session.run("SELECT 1")
    with pytest.raises(EnvironmentProblem, match="Database does not exist: nil"):
        hive.connect(f"jdbc:hive2://{running.address}/nil")


@slow
def test_beeline_sends_a_students_text_as_it_is_meant(running, monkeypatch):
    started, real = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: started.append((a, k)) or real(*a, **k)
    )
    reply = hive.beeline("SELECT -- it's a comment; no more\n\n\t'Café; -- 𝄞' /* ' */ AS title;")
    assert [line.strip("| ") for line in reply.split("\n")[1::2]] == ["title", "Café; -- 𝄞"]
    assert "| 9 " in hive.beeline("SELECT\tascii('\t')")
    assert started
    assert servers.instance("hive").secret() not in repr(started)
    with pytest.raises(JobFailed, match=r"^Hive failed: SemanticException .*not found 'nil'$"):
        hive.beeline("SELECT * FROM nil; SELECT 1", database="default")


def relay(source, sink):
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)


@slow
def test_over_tls_the_certificate_must_be_trusted(running, password_file, tmp_path, monkeypatch):
    certificate = self_signed(tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_suffix(".key"))
    password_file.write_text(servers.instance("hive").secret())

    def serve(door):
        with (
            suppress(OSError),
            context.wrap_socket(door.accept()[0], server_side=True) as client,
            socket.create_connection((running.host, running.port)) as server,
        ):
            threading.Thread(target=relay, args=(server, client), daemon=True).start()
            relay(client, server)

    with socket.create_server((servers.HOST, 0)) as door:
        url = f"jdbc:hive2://{servers.HOST}:{door.getsockname()[1]}/;ssl=true"
        threading.Thread(target=serve, args=(door,), daemon=True).start()
        with pytest.raises(EnvironmentProblem, match="certificate verify failed"):
            hive.connect(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        threading.Thread(target=serve, args=(door,), daemon=True).start()
        with hive.connect(url) as session:
            assert session.run("SELECT 1") == [(1,)]


@pytest.fixture
def both(running, spark):
    """Runs a script on Hive and on Spark, in a new database, and returns the rows they agree on."""
    own = spark.newSession()

    def run(script, **variables):
        for name, value in variables.items():
            own.sql(f"SET hivevar:{name}={value}")
        on_spark = sorted(map(tuple, run_hiveql(own, script).collect()))
        assert sorted(session.run(script, variables)) == on_spark
        return on_spark

    with hive.connect() as session:
        run("CREATE DATABASE same_rows; USE same_rows")
        try:
            yield run
            # Tez is up for as long as the session is.
            assert bound(running) == {(running.host, running.port)}
        finally:
            run("USE default; DROP DATABASE same_rows CASCADE")


@slow
def test_lab_02s_query_gives_the_same_rows_as_on_spark(both, tmp_path):
    tables = {
        "customers": "cust_id STRING, cust_fname STRING, cust_lname STRING, location STRING",
        "purchases": "purchase_id STRING, cid STRING, store STRING",
        "transactions": "purchase_id STRING, transa_date STRING, purchase_amt DECIMAL(12,2)",
    }

    def totals(data):
        for name, columns in tables.items():
            (tmp_path / name).write_text("\n".join(data[name][1:]), encoding="utf-8")
            both(
                f"CREATE TABLE IF NOT EXISTS {name} ({columns}) "
                "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' STORED AS TEXTFILE;"
                f"LOAD DATA LOCAL INPATH '{tmp_path / name}' OVERWRITE INTO TABLE {name}"
            )
        return both(totals_query)

    assert totals(EXAMPLE) == [("124847", "Michael", 463558, 2), ("973239", "Alex", 169379, 4)]
    assert len(large := totals(shop(2000, hot=0.3))) == 40
    for query in right_answers("totals-in-hive"):
        assert len(both(query)) == len(large)


@slow
def test_lab_06s_statements_give_the_same_rows_as_on_spark(both, tmp_path):
    both(lab06.create_page_counts)
    for hours in (0, 6, 6, 24):
        end = NEW_YEAR + timedelta(hours=hours)
        file = write_hour(tmp_path, end, 500)
        both(lab06.load_hour, file=file, dt=f"{end:%Y-%m-%d}", hr=f"{end:%H}")
    everything = both("SELECT * FROM page_counts")
    assert max(row[3] for row in everything) > 2**32

    top = both(lab06.page_rank)
    assert ("en", "Main_Page", 1) in top
    assert both(lab06.day_rank, day="2012-01-01", next_day="2012-01-02") not in ([], top)
    # Down to the long tail of ties, where the order of odd titles decides.
    assert {"𝄞", "Caf\ufffd"} < {title for _, title, _ in both(ranking(10_000))}

    views = [row[2] for row in everything if row[4:] == ("2012-01-01", "06")]
    totals = lab06.hour_totals("same_rows", "page_counts", "2012-01-01", "06")
    assert both(totals) == [(len(views), sum(views))]

    both(lab06.make_splittable)
    assert both("SELECT * FROM counts_seq") == both("SELECT * FROM counts_orc") == everything


def right_answers(id):
    return [each.answer for each in specimens(labs.exercise(id)) if each.sort == "right"]


@full
def test_the_other_right_answers_give_the_same_rows_as_on_spark(both, tmp_path):
    def run(id, **variables):
        texts = (text.replace("wikipedia.", "same_rows.") for text in right_answers(id))
        return [both(text, **variables) for text in texts]

    rows = [row for part in awkward_pages(Random(0)).values() for row in part]
    file = tmp_path / "hour"
    file.write_text("".join(" ".join(map(str, row[:4])) + "\n" for row in rows), encoding="utf-8")
    run("create-page-counts")
    for _ in range(2):
        run("load-hour", file=file, dt="2012-01-01", hr="07")
    top = both(lab06.page_rank)
    assert len(top) > 30
    assert run("page-rank") == [sorted((title, code, rank) for code, title, rank in top)]
    assert run("prune-partitions", day="2012-01-01", next_day="2012-01-02") == [top]
    run("make-splittable")
    assert both("SELECT * FROM counts_orc") == both("SELECT * FROM page_counts") != []


@full
def test_hive_judges_the_samples_as_the_checks_do(running, spark):
    def accepts(statement):
        try:
            return bool(session.run(f"EXPLAIN {statement}"))
        except JobFailed:
            return False

    with hive.connect() as session:
        session.run(f"CREATE DATABASE samples; USE samples; {TABLES}")
        assert [each for each in ACCEPTED + REFUSED if accepts(each)] == ACCEPTED
        on_hive = {name for (name,) in session.run("SHOW FUNCTIONS")}
        session.run("USE default; DROP DATABASE samples CASCADE")
    on_spark = {name for (name,) in spark.sql("SHOW SYSTEM FUNCTIONS").collect()}
    assert hive_rules.functions() == set(filter(str.isidentifier, on_hive & on_spark))


@full
def test_the_real_sample_is_ranked_as_on_spark(both, real_data):
    both(lab06.create_page_counts)
    both(lab06.load_hour, file=real_data / "pagecounts-sample.txt", dt="2012-01-01", hr="00")
    assert len(both(ranking(1000))) > 500


@full
def test_tables_and_the_password_survive_down_and_a_crash(running):
    password = servers.instance("hive").secret()
    with hive.connect() as session:
        session.run("CREATE TABLE kept STORED AS ORC AS SELECT 'down' AS survived")
    members = family(running)
    servers.down("hive")
    assert survivors(members) == []
    again = servers.up("hive")
    with hive.connect() as session:
        session.run("CREATE TABLE kept_too AS SELECT 'kill' AS survived")
        os.kill(again.pids["hiveserver2"], signal.SIGKILL)
        wait_for(lambda: not servers.status("hive").running)
        with pytest.raises(EnvironmentProblem, match="broke off"):
            session.run("SELECT 1")
    servers.up("hive")
    with hive.connect() as session:
        found = [session.run(f"SELECT * FROM {table}") for table in ("kept", "kept_too")]
    assert found == [[("down",)], [("kill",)]]
    assert servers.instance("hive").secret() == password
