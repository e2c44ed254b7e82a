import bz2
import gzip
import io
import os
import tarfile
import tempfile
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shufflelab.errors import InputError
from shufflelab.inputs import (
    ANY_TEXT,
    LONGEST_LINE,
    LineFormat,
    blocks,
    read_lines,
    safe_name,
    scratch,
    stage,
)

SCORES = LineFormat(
    "a table of scores",
    problem=lambda line: None if line.count("|") == 1 else "expected 2 fields",
    is_header=lambda line: line == "name|score",
    tidy=lambda line: line.removesuffix("|"),
    clean=r"[a-zë]+\|[0-9]+",
    separator="|",
    columns={"name": "name", "score": "score"},
)
CLEAN = "ann|1\nzoë|2\n".encode()


@pytest.fixture(params=["line by line", "by blocks"])
def read(request, tmp_path, monkeypatch):
    """Stage some bytes, and give back the clean bytes. `read.said` is what was reported."""
    if request.param == "by blocks":
        monkeypatch.setattr(blocks, "_WORTH_ARROW", 0)

    def read(data, name="scores.txt", format=SCORES, **settings):
        (tmp_path / name).write_bytes(data)
        with scratch() as folder:
            settings |= {"report": said.append, "link": True}
            staged = stage([tmp_path / name], format, folder, "in", **settings)
            return staged.files[0].read_bytes()

    said = read.said = []
    return read


def archive(kind):
    packed = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(packed, "w") as file:
            file.writestr("scores.txt", CLEAN)
    else:
        with tarfile.open(fileobj=packed, mode=kind) as file:
            file.addfile(tarfile.TarInfo("scores.txt"))
    return packed.getvalue()


SAVED = {
    "BOM": b"\xef\xbb\xbf" + CLEAN,
    "a BOM on each line": b"".join(b"\xef\xbb\xbf" + line for line in CLEAN.splitlines(True)),
    "CRLF": CLEAN.replace(b"\n", b"\r\n"),
    "CRLF converted twice": CLEAN.replace(b"\n", b"\r\r\n"),
    "CR": CLEAN.replace(b"\n", b"\r"),
    "no final newline": CLEAN[:-1],
    "blank lines": b"\n" + CLEAN.replace(b"\n", b"\n \t\n\n"),
    "header": b"name|score\n" + CLEAN,
    "stray bars": CLEAN.replace(b"\n", b"|\n"),
    "gzip": gzip.compress(CLEAN),
    "gzip in two members": gzip.compress(CLEAN[:3]) + gzip.compress(CLEAN[3:]),
    "bzip2": bz2.compress(CLEAN),
    "bzip2 in two streams": bz2.compress(CLEAN[:3]) + bz2.compress(CLEAN[3:]),
}


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("name", ["scores.txt", "scores.txt.gz"])
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, form, name):
    assert read(SAVED[form], name) == CLEAN
    assert read.said == []


def test_only_a_line_feed_ends_a_line(read):
    assert read("a\rb|1\nc\u2028d\x85e\x0c|2\n".encode()) == "a b|1\nc\u2028d\x85e\x0c|2\n".encode()


def test_an_invalid_byte_reads_as_the_replacement_character(read):
    assert read(b"zo\xeb|2\n") == "zo\ufffd|2\n".encode()
    for invalid in (b"\xed\xa0\x80", b"\xe0\x80\x80", b"\xf4\x90\x80\x80", b"\xc3"):
        line = b"a" + invalid + b"b\n"
        assert read(line, format=ANY_TEXT) == line.decode(errors="replace").encode()


@given(st.lists(st.text("aé\r \u2028", max_size=6)), st.sampled_from(["\n", "\r\n"]))
def test_the_block_size_changes_nothing(lines, ending):
    with scratch() as folder, pytest.MonkeyPatch.context() as patch:
        (folder / "in").write_bytes(ending.join(["first", *lines, "last"]).encode())
        whole = list(read_lines([folder / "in"], ANY_TEXT))
        patch.setattr(blocks, "_BLOCK", 3)
        patch.setattr(blocks, "_WORTH_ARROW", 0)
        assert list(read_lines([folder / "in"], ANY_TEXT)) == whole
        assert len(whole) == len([line for line in lines if line.strip()]) + 2


def test_malformed_lines_are_skipped_and_the_first_few_named(read, tmp_path):
    assert read(b"\n" + (CLEAN + b"oops\n") * 7) == CLEAN * 7
    assert read.said == [
        *(
            f"Skipped {tmp_path}/scores.txt, line {n}: expected 2 fields: 'oops'"
            for n in (4, 7, 10, 13, 16)
        ),
        "Skipped 7 malformed lines of 21 (a table of scores).",
    ]


def test_strict_stops_at_the_first_malformed_line(read):
    with pytest.raises(InputError, match=r"scores.txt, line 100001: expected 2 fields: 'oops'"):
        read(CLEAN * 50_000 + b"oops\n", strict=True)


def test_a_stray_nul_spoils_only_its_line(read):
    assert read(CLEAN + b"a\0|3\n") == CLEAN
    assert "line 3: it holds a NUL byte" in read.said[0]


def test_a_report_cannot_write_to_the_terminal(read):
    read(CLEAN + b"\x1b[2J" + b"x" * 1000)
    assert "\x1b" not in read.said[0]
    assert "x" * 100 not in read.said[0]


REFUSED = {
    "is not a table of scores: every line is malformed": b"ann,1\n",
    "is not a table of scores: 9 of 11 lines are malformed": CLEAN + b"prose\n" * 9,
    "is UTF-16 text": CLEAN.decode().encode("utf-16"),
    "holds NUL bytes": CLEAN.decode().encode("utf-16-le"),
    "is a zip archive": archive("zip"),
    "is a tar archive": archive("w"),
    "is a tar archive. Unpack": archive("w:gz"),
    "is a tar archive. Unpack it": archive("w:bz2"),
    "is compressed, but not with gzip or bzip2": archive("w:xz"),
    "is compressed twice": gzip.compress(bz2.compress(CLEAN)),
    "is a truncated bzip2 file": bz2.compress(CLEAN)[:-9],
    "is a damaged bzip2 file": bz2.compress(CLEAN) + b"?" + bz2.compress(CLEAN)[1:],
    r"is not .* seem to have semicolons between them, and must have `\|`": b"ann;1\nbo;2\n",
    "is a truncated gzip file": gzip.compress(CLEAN)[:-9],
    "is .* has stray bytes at its end": gzip.compress(CLEAN) + b"\n",
    "is a damaged gzip file": gzip.compress(CLEAN)[:-8] + b"12345678",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_the_wrong_kind_of_file_is_an_error_that_names_the_cause(read, cause):
    with pytest.raises(InputError, match=f"scores.txt {cause}"):
        read(REFUSED[cause])


def test_a_hopeless_file_is_not_read_to_its_end(read):
    seen, line = [], b"prose" * 20 + b"\n"
    with pytest.raises(InputError, match="is not scores"):
        read(line * 100_000, format=LineFormat("scores", lambda x: seen.append(x) or "no"))
    assert len(seen) < 25_000


def test_a_file_with_no_records_is_pointed_out_but_is_not_the_wrong_kind(read, tmp_path):
    assert read(b"") == read(b"name|score\n") == read(gzip.compress(b"")) == b""
    assert read.said == [f"There is not one record in {tmp_path}/scores.txt."] * 3
    with pytest.raises(InputError, match="truncated"):
        read(b"", "scores.gz")


def test_the_longest_line(read):
    longest = "é".encode() * (LONGEST_LINE // 2)
    assert read(longest + b"\r\nb\n", format=ANY_TEXT) == longest + b"\nb\n"
    with pytest.raises(InputError, match="line 2: longer than the limit of 8 MiB"):
        read(b"a\n" + longest + b"x\nb\n", format=ANY_TEXT)


def test_memory_is_flat(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK", 2**16)

    def peak(copies):
        (tmp_path / "in").write_bytes((b"x" * 200 + b"|1\n") * copies)
        tracemalloc.start()
        stage([tmp_path / "in"], SCORES, tmp_path / str(copies), "in")
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(50_000) < 1.5 * peak(5_000)


def test_a_last_line_cut_short_is_called_that(read):
    assert read(CLEAN + b"cy") == CLEAN
    assert "line 3: the file may be cut short: expected 2 fields" in read.said[0]


def test_columns_in_another_order_are_refused(read):
    with pytest.raises(InputError, match=r"line 1: the header is .* in the order name, score"):
        read(b"Score|Name\n1|ann\n")


@pytest.mark.parametrize(("ending", "linked"), [(b"", True), (b"cy|3|\n", False), (b"cy|3", False)])
def test_only_a_file_that_is_clean_to_its_end_is_linked(ending, linked, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK", 100)
    (tmp_path / "in").write_bytes(CLEAN * 100 + ending)
    [file] = stage([tmp_path / "in"], SCORES, tmp_path / "a", "in", link=True).files
    assert file.read_bytes() == CLEAN * 100 + b"cy|3\n" * (not linked)
    assert file.is_symlink() == linked
    assert not stage([tmp_path / "in"], SCORES, tmp_path / "b", "in").files[0].is_symlink()


def test_a_linked_file_must_not_change(tmp_path):
    (tmp_path / "in").write_bytes(CLEAN)
    staged = stage([tmp_path / "in"], SCORES, tmp_path / "out", "in", link=True)
    staged.refuse_changed()
    (tmp_path / "in").write_bytes(CLEAN + b"oops\n")
    with pytest.raises(InputError, match="in changed while it was being read"):
        staged.refuse_changed()


def test_lines_are_read_only_as_far_as_they_are_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK", 100)
    (tmp_path / "in").write_bytes(CLEAN * 100 + b"oops\n" + CLEAN)
    said = []
    lines = read_lines([tmp_path / "in"], SCORES, report=said.append)
    assert (next(lines), said) == ("ann|1", [])
    assert len(list(lines)) == 201
    assert ["line 201" in said[0], said[1:]] == [
        True,
        ["Skipped 1 malformed line of 203 (a table of scores)."],
    ]


def test_a_folder_gives_its_data_files_and_names_do_not_collide(tmp_path):
    files = ["part-0", "_mine", "day/part-0.gz", "_SUCCESS", ".part-0.crc", "_temporary/part-0"]
    for name in files:
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name)
    (tmp_path / "in" / "loop").symlink_to(tmp_path / "in")
    staged = stage([tmp_path / "in"], ANY_TEXT, tmp_path / "out", "plays")
    assert [(f.parent.name, f.name, f.read_text()) for f in staged.files] == [
        ("plays", "x_mine", "_mine\n"),
        ("plays", "part-0", "day/part-0.gz\n"),
        ("plays", "part-0", "part-0\n"),
    ]


def test_a_pipe_is_read(tmp_path):
    out, into = os.pipe()
    os.write(into, gzip.compress(CLEAN))
    os.close(into)
    assert (
        stage([f"/dev/fd/{out}"], SCORES, tmp_path, "in", link=True).files[0].read_bytes() == CLEAN
    )
    os.close(out)


def test_a_path_with_nothing_to_read(tmp_path):
    with pytest.raises(InputError, match="holds no data files"):
        stage([tmp_path], SCORES, tmp_path / "out", "in")
    with pytest.raises(InputError, match=r"Cannot read .*absent: No such file"):
        stage([tmp_path / "absent"], SCORES, tmp_path / "out", "in")


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("pagecounts-20120101-000000.gz", "pagecounts-20120101-000000"),
        ("a b,#[1]*%20:.txt", "a-b---1---20-.txt"),
        (".hidden", "x.hidden"),
        ("plays.tsv.bz2", "plays.tsv"),
        ("plain.lz4", "plain.lz4.txt"),
    ],
)
def test_safe_names(name, safe):
    assert safe_name(name) == safe


def test_scratch_avoids_a_temporary_folder_that_engines_would_misread(tmp_path, monkeypatch):
    (tmp_path / "a, b").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "a, b"))
    with scratch() as folder:
        assert "," not in str(folder)
    assert not folder.exists()
