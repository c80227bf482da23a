"""Time evaluate and predict on Spark, with one and with two executors of one core each, and measure the driver's memory.

Usage: python cluster.py [ROWS:EXECUTORS ...], on Linux, where ballast, pyspark and pyarrow are installed.
Each case has a driver and a cluster of its own on loopback, and is timed after a small run has warmed them.
predict is timed on the first 2 million rows.
"""

import collections
import contextlib
import multiprocessing
import os
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
import pyarrow
import pyarrow.parquet
import pyspark

import ballast

FILE_ROWS = 500_000
ROLES: dict[str, Any] = {"action": "offer", "reward": "spend", "probability": "chance"}


def write_table(folder: Path, rows: int) -> None:
    """Writes an experiment with three offers, six features and a heavy-tailed spend."""
    for part, start in enumerate(range(0, rows, FILE_ROWS)):
        random, size = numpy.random.default_rng(part), min(FILE_ROWS, rows - start)
        x, device, offer = random.normal(size=(5, size)), random.integers(2, size=size), random.integers(3, size=size)
        buys = random.random(size) < 0.1 + 0.02 * (offer == device + 1) + 0.03 * (x[0] > 0)
        columns = {f"x{i}": values for i, values in enumerate(x)} | {
            "device": pyarrow.array(["phone", "desktop"]).take(device),
            "offer": pyarrow.array(["none", "coupon", "ship"]).take(offer),
            "chance": numpy.full(size, 1 / 3),
            "spend": buys * random.lognormal(3 + 0.2 * x[1], 1),
        }
        pyarrow.parquet.write_table(pyarrow.table(columns), folder / f"{part:04}.parquet")


def cpu_seconds(root: int) -> Any:
    """Returns what a process and all below it have used: in all, and in Java."""
    children, used = collections.defaultdict(list), {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # it has just ended
            name, _, rest = stat.read_text().rpartition(")")
            pid, fields = int(stat.parent.name), rest.split()
            ticks = [int(field) for field in fields[11:15]]  # its own, and those of children that have ended
            used[pid] = numpy.array([sum(ticks), sum(ticks[:2]) * name.endswith("(java")]) / os.sysconf("SC_CLK_TCK")
            children[int(fields[1])].append(pid)

    def total(pid: int) -> Any:
        return used[pid] + sum(map(total, children[pid]))

    return total(root)


def timed(work: Callable[[], object]) -> str:
    began, before = time.perf_counter(), cpu_seconds(os.getpid())
    work()
    used, in_java = cpu_seconds(os.getpid()) - before
    return f"{time.perf_counter() - began:.0f} s, {used:.0f} s of CPU of which Java {in_java:.0f}"


def run(files: list[str], executors: int) -> None:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_SCALA_VERSION="2.13", PYSPARK_PYTHON=sys.executable)
    os.environ["SPARK_HOME"] = str(Path(pyspark.__file__).parent)
    settings = {"spark.master": f"local-cluster[{executors},1,1024]", "spark.driver.host": "127.0.0.1", "spark.driver.memory": "1g"}
    settings |= {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.sql.files.maxPartitionBytes": "64m"}
    settings |= {f"spark.{role}.extraJavaOptions": "-XX:+UseSerialGC" for role in ("driver", "executor")}  # as Java picks for one core
    warnings.simplefilter("ignore", ballast.BallastWarning)
    with pyspark.sql.SparkSession.builder.config(map=settings).getOrCreate() as spark:
        frame = spark.read.parquet(*files)
        model = ballast.train(spark.read.parquet(files[0]), **ROLES, sample_rows=20_000, as_is=True)
        ballast.evaluate(spark.read.parquet(files[0]).limit(40_000).repartition(4), **ROLES)
        results, first = [], spark.read.parquet(*files[: 2_000_000 // FILE_ROWS])
        evaluating = timed(lambda: results.append(ballast.evaluate(frame, **ROLES, against="always:none")))
        predicting = timed(lambda: model.predict(first, greedy=True).write.format("noop").mode("overwrite").save())
        spark._jvm.System.gc()
        heap = spark._jvm.java.lang.management.ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 20
        status = Path(f"/proc/{spark.sparkContext._gateway.proc.pid}/status").read_text()
        java = int(status.partition("VmHWM:")[2].split()[0]) >> 10
    python = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{results[0].rows:,} rows, {executors} executors: evaluate {evaluating}; predict {predicting}")
    print(f"  driver: Python's peak {python} MiB, Java's peak {java} MiB, its live heap {heap} MiB")
    print(results[0].policies[["name", "lift", "lift_low", "lift_high"]].to_string(index=False), flush=True)


def in_process(work: Callable[..., None], *arguments: object) -> None:
    """A process of its own keeps one case's peak of memory from the next."""
    process = multiprocessing.get_context("spawn").Process(target=work, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        sys.exit(1)


if __name__ == "__main__":
    cases = [tuple(map(int, case.split(":"))) for case in sys.argv[1:]] or [(2_000_000, 2), (20_000_000, 2), (20_000_000, 1)]
    with tempfile.TemporaryDirectory() as folder:
        in_process(write_table, Path(folder), max(rows for rows, _ in cases))
        for rows, executors in cases:
            in_process(run, sorted(map(str, Path(folder).iterdir()))[: -(-rows // FILE_ROWS)], executors)
