"""papermill runs every notebook to the end, untouched and solved."""

import re
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from shufflelab.course import build
from shufflelab.course.extract import names_bound
from tests.gates import LABS, group, length
from tests.gates.kernels import started

pytestmark = pytest.mark.slow

SHRINK = 20
"""CI runs each lab on this fraction of its `size`."""

FIRST_CASES_ONLY = """
from dataclasses import replace
from shufflelab import labs
exercises = labs.load({name!r}).exercises
for id, each in exercises.items():
    exercises[id] = replace(each, cases=lambda first=each.cases()[:1]: first)
%reset -f
"""
FORGET = """
from shufflelab.engines.spark import isolation, lifecycle
from shufflelab.notebook.check import latest
latest.clear()
engine = lifecycle.engine()
isolation._switch_to(engine, engine.spark._jsparkSession.newSession())
%reset -f
"""
"""Leaves the next lab no verdict, variable, view or setting of this one."""
PYTHON = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}


def server_of(lab):
    """The server that it shares with other tests, or None. It shares Spark rather than HDFS."""
    servers = sorted(set(lab.engines) - {"spark"}, key=lambda name: (name == "hadoop", name))
    return None if servers == ["hadoop"] and "spark" in lab.engines else next(iter(servers), None)


def each_lab():
    def marks(lab):
        engine = server_of(lab) or ("spark" if "spark" in lab.engines else "python")
        return group(engine, lab.name) + length(lab.name)

    return pytest.mark.parametrize(
        "lab", [pytest.param(lab, marks=marks(lab), id=f"{lab.name}/") for lab in LABS]
    )


def leaving_servers_up(cells):
    return [cell for cell in cells if not re.fullmatch(r"(%%.*\n)?engines\.down\(.*", cell.source)]


def without_repeats(cells):
    """Less the demonstrations that ran without the answers, unless a later cell needs them."""
    kept, words = [cells[-1]], set()
    for cell in reversed(cells[:-1]):
        is_demo = cell.metadata.get("tags") == ["demo"]
        must_run = not is_demo or re.search(r"\A%%needs|engines\.|TempView", cell.source)
        if must_run or names_bound(cell.source) & words:
            kept.insert(0, cell)
            words.update(re.findall(r"\w+", cell.source) if cell.cell_type == "code" else ())
    return kept


def parameters_cell(notebook):
    return next(cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))


@pytest.fixture(scope="session")
def spark_kernel(bundle_python, tmp_path_factory):
    with started(bundle_python, tmp_path_factory.mktemp("kernel")) as kernel:
        yield kernel


@pytest.fixture
def kernel(lab, bundle_python, tmp_path, request):
    """The Spark labs share one, since a new JVM takes longer to grow quick than a lab takes."""
    if "spark" in lab.engines:
        yield (shared := request.getfixturevalue("spark_kernel"))
        shared.run(nbformat.v4.new_notebook(cells=[new_code_cell(FORGET)], metadata=PYTHON))
    else:
        with started(bundle_python, tmp_path) as own:
            yield own


def execute(notebook, kernel, **parameters):
    """Run a notebook, and return its cells."""
    cells = kernel.run(notebook, **parameters)
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert list(kernel.work.iterdir()) == []
    for picture in (output.data for output in outputs if "image/png" in output.get("data", ())):
        assert re.match(r'<img alt="[^"]{20}', picture["text/html"]), picture["text/plain"]
    return cells


def shown_by(cells):
    outputs = (output for cell in cells for output in cell.get("outputs", ()))
    return [output.data["text/plain"] for output in outputs if "data" in output]


def verdicts(shown, lab):
    """The sign of each exercise's last check."""
    found = (re.match(r"([✓◐○✗⚠]) (\S+)", text) for text in shown)
    return {match[2]: match[1] for match in found if match and match[2] in lab.exercises}


def assert_solved(shown, lab):
    assert verdicts(shown, lab) == dict.fromkeys(lab.exercises, "✓")
    assert not [text for text in shown if text.startswith("Skipped for now")]
    assert lab.is_project or re.search(r"^(\d+) of \1 points", shown[-1], re.MULTILINE)


@each_lab()
def test_the_bundles_notebook_runs_untouched_and_solved(lab, kernel):
    """As a student does it: Run All, write the answers, and Run All again in the same kernel.

    The second run keeps the first one's engines, but none of its variables. Each check in it has
    only its first case, since `test_cycle.py` runs the solved notebook on all of them.
    """
    notebook, solved = nbformat.read(lab.student_file, as_version=4), build.source_notebook(lab)
    defaults = {}
    exec(parameters_cell(notebook).source, defaults)
    size = defaults["size"] // SHRINK
    parameters_cell(solved).source += f"\nsize = {size}"
    for cell in solved.cells:
        cell.id += "-solved"
    if "iceberg" not in lab.engines:  # whose demonstrations reset the tables for the next ones
        solved.cells = without_repeats(solved.cells)
    forget = new_code_cell(FIRST_CASES_ONLY.format(name=lab.name))
    later = {server_of(each) for each in LABS if each.number > lab.number} - {None}
    if server_of(lab) in later:
        solved.cells = leaving_servers_up(solved.cells)
    notebook.cells = [*leaving_servers_up(notebook.cells), forget, *solved.cells]

    cells = execute(notebook, kernel, size=size)

    middle = [cell.id for cell in cells].index(forget.id)
    assert verdicts(shown_by(cells[:middle]), lab) == dict.fromkeys(lab.exercises, "○")
    assert_solved(shown_by(cells[middle:]), lab)


@pytest.mark.full
@each_lab()
def test_the_solved_notebook_passes_every_check_at_full_size(lab, tmp_path):
    with started(sys.executable, tmp_path) as kernel:
        cells = execute(build.source_notebook(lab), kernel)
    assert_solved(shown_by(cells), lab)
