"""Run HiveQL over JDBC, from Beeline. Hive's client and its driver are among pyspark's jars."""

import getpass
import re

from shufflelab.engines.hive.session import REFUSED, gist
from shufflelab.engines.hive.target import find
from shufflelab.engines.java import java_command, run_java
from shufflelab.engines.spark import archive
from shufflelab.engines.spark.sql import statements, without_comments, without_tabs
from shufflelab.errors import EnvironmentProblem, JobFailed
from shufflelab.inputs import scratch


def beeline(script: str, url: str | None = None, *, database: str | None = None) -> str:
    """Run statements from Beeline, in a process of its own, and return the tables that it draws."""
    target = find(url)
    lines = [f"USE `{database.replace('`', '``')}`"] if database else []
    # Beeline takes a tab for a request to complete a word, and a quote in a comment for a string.
    lines += [without_tabs(without_comments(each.text)) for each in statements(script)]
    with scratch() as folder:
        # In a private folder's files, because a command's arguments are open to other users.
        (folder / "password").write_text(target.password or "anonymous", encoding="utf-8")
        (folder / "script.sql").write_text("".join(f"{x};\n" for x in lines), encoding="utf-8")
        command = java_command(
            *("-XX:-UsePerfData", "-Xmx256m", *archive.java_options()),
            *(f"-Duser.home={folder}", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8"),
            *("-cp", archive.class_path()),
            *("org.apache.hive.beeline.BeeLine", "--silent=true", "--maxWidth=1000"),
            *("-u", target.url, "-n", target.options.get("user") or getpass.getuser()),
            *("-w", "password", "-f", "script.sql"),
        )
        done = run_java(command, cwd=folder)
    if REFUSED.search(done.stderr):
        raise target.refusal()
    if done.returncode:
        said = re.split(r"(?m)^Error: ", done.stderr, maxsplit=1)[-1]
        said = gist(re.sub(r" \(state=\w*,code=-?\d+\)", "", said))
        if "Could not open" in said:
            raise EnvironmentProblem(f"Cannot connect to {target.url}: {said}")
        raise JobFailed(f"Hive failed: {said}")
    return "\n".join(line for line in done.stdout.split("\n") if line.startswith(("+-", "| ")))
