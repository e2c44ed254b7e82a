"""mrjob's Spark runner, corrected where it would give another result than Hadoop."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from mrjob.spark.runner import SparkMRJobRunner

from shufflelab.engines.java import QUICK_START, java_environment, spark_home
from shufflelab.engines.mapreduce.parcel import RunFolder, RunPlan
from shufflelab.engines.spark import archive, launch
from shufflelab.engines.spark.settings import (
    DAEMON,
    LOOPBACK,
    LOOPBACK_VARIABLES,
    OWNER_ONLY,
    launcher_variables,
    quoted,
)
from shufflelab.errors import EnvironmentProblem

_LARGE_INPUT = 64 * 2**20


class SparkRunner(SparkMRJobRunner):
    """Each run of streaming steps as one Spark application, through our `harness`."""

    def __init__(self, plan: RunPlan, folder: RunFolder, **options: Any) -> None:
        home = spark_home()
        java = [f"-Djava.io.tmpdir={folder.temporary}", "-XX:-UsePerfData", *archive.java_options()]
        if sum(Path(path).stat().st_size for path in plan.inputs) < _LARGE_INPUT:
            java += QUICK_START
        settings = {
            "spark.ui.enabled": "false",
            "spark.log.level": "ERROR",
            "spark.driver.extraJavaOptions": quoted(java),
            "spark.driver.extraClassPath": archive.class_path(),
        }
        self._environment = launcher_variables()
        if (plan.master or "local").startswith("local"):
            settings |= LOOPBACK | OWNER_ONLY | DAEMON | {"spark.hadoop.fs.defaultFS": "file:///"}
            self._environment |= LOOPBACK_VARIABLES | {
                "SPARK_LOCAL_DIRS": str(folder.temporary),
                "SPARK_CONF_DIR": str(folder.temporary),
            }
        python = dict.fromkeys(("PYSPARK_PYTHON", "PYSPARK_DRIVER_PYTHON"), sys.executable)
        ours = {
            "spark_master": plan.master or f"local[{options.get('num_cores') or '*'}]",
            "spark_submit_bin": [str(home / "bin" / "spark-submit")],
            "spark_tmp_dir": str(folder.temporary / "spark"),
            "spark_args": [f"--conf={key}={value}" for key, value in settings.items()],
            "cmdenv": python | (options.get("cmdenv") or {}),
            "emulate_map_input_file": True,
        }
        super().__init__(**options | ours)
        self._started = folder.temporary / "spark-started"
        self._plan = plan

    def _group_steps(self, steps: list[dict[str, Any]]) -> Any:
        """mrjob starts a JVM wherever the jobconf changes. Our harness applies each step's own."""
        return super()._group_steps([step | {"jobconf": None} for step in steps])

    def _spark_script_args(self, step_num: int, last_step_num: int | None = None) -> list[str]:
        args: list[str] = super()._spark_script_args(step_num, last_step_num)
        if "--steps-desc" in args:
            # mrjob describes only this group's steps, but its harness picks from that list by
            # their numbers in the whole job: a later group would silently run too few, or none.
            steps = [self._describe(number) for number in range(self._num_steps())]
            args[args.index("--steps-desc") + 1] = json.dumps(steps)
            if step_num:
                args.remove("--emulate-map-input-file")
        return args

    def _describe(self, step_num: int) -> dict[str, Any]:
        return {
            **self._get_step(step_num),
            "jobconf": self._jobconf_for_step(step_num),
            "partitioner": self._partitioner or self._sort_values_partitioner(),
            "reducers": self._plan.reducers,
        }

    def _spark_harness_path(self) -> str:
        # A script's folder leads `sys.path`, where the names of ours could hide a library's.
        script = Path(self._get_local_tmp_dir(), "shufflelab_harness.py")
        script.write_text(
            f"open({str(self._started)!a}, 'w').close()\n"
            "from shufflelab.engines.spark import daemon\ndaemon.use_installed_pyspark()\n"
            "from shufflelab.engines.mapreduce.harness import main\nmain()\n"
        )
        return str(script)

    def _run_spark_submit(
        self, args: list[str], env: dict[str, str], record_callback: Any
    ) -> tuple[int, dict[str, Any]]:
        """mrjob gives Spark a terminal and a session of its own, out of an interrupt's reach."""
        Path(self._spark_tmp_dir).mkdir(parents=True, exist_ok=True)
        self._started.unlink(missing_ok=True)
        process = subprocess.Popen(args, env=java_environment(env | self._environment))
        try:
            with launch.deadline(process):
                launch.wait_for(self._started, process)
        except TimeoutError as error:
            raise EnvironmentProblem(f"Spark did not start: {error}") from error
        return process.wait(), {}
