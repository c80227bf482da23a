"""No process is left behind, and no model is lost in silence."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import ballast
from conftest import eventually, is_running

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


@contextlib.contextmanager
def python(script: str, temporary: Path) -> Iterator["subprocess.Popen[str]"]:
    """Runs a script as a terminal would, in a process group of its own."""
    script = "import ballast, os, signal, sys, time\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n" + script
    environment = os.environ | {"TMPDIR": str(temporary)}
    command = [sys.executable, "-u", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment, start_new_session=True) as process:
        try:
            yield process
        finally:
            process.kill()


def said(process: "subprocess.Popen[str]") -> str:
    assert process.stdout
    return str(process.stdout.readline().strip())


def test_closing_and_collecting_end_the_process() -> None:
    closed, dropped = ballast.Bandit(), ballast.Bandit()
    pids = [closed._pipe.process.pid, dropped._pipe.process.pid]
    assert all(map(is_running, pids))
    closed.close()
    del dropped
    assert not any(map(is_running, pids))
    with pytest.raises(ballast.ProcessError, match="closed"):
        closed.decide({}, ["a"])


def test_a_dead_child_is_an_error_for_good(bandit: ballast.Bandit, tmp_path: Path) -> None:
    d, pid = bandit.decide({}, ["a"]), bandit._pipe.process.pid
    os.kill(pid, signal.SIGKILL)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    for call in (lambda: bandit.learn(d, 1), lambda: bandit.decide({}, ["a"]), lambda: bandit.save(tmp_path / "model")):
        with pytest.raises(ballast.ProcessError, match=r"the model is lost.*killed by signal 9"):
            call()
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("ending", ["pass", "os._exit(1)", "os.kill(os.getpid(), signal.SIGKILL)", "os.killpg(0, signal.SIGINT)"])
def test_the_child_ends_with_python(ending: str, tmp_path: Path) -> None:
    with python(f"b = ballast.Bandit()\nprint(b._pipe.process.pid)\n{ending}", tmp_path) as process:
        pid = int(said(process))
        process.wait()
    eventually(lambda: not is_running(pid))


def test_ctrl_c_at_any_moment_keeps_the_model(tmp_path: Path) -> None:
    script = """
b, learned = ballast.Bandit(), 0
for size in range(2, 22):
    try:
        print("ready")
        while True:
            b.learn(b.decide({"text": "x" * 5000 * size}, range(size)), 1)
            learned += 1
    except KeyboardInterrupt:
        assert len(b.decide({}, range(size + 50)).probabilities) == size + 50
print(sum(action["count"] for action in b.summary()) - learned)
"""
    with python(script, tmp_path) as process:
        for i in range(20):
            assert said(process) == "ready"
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.005 + i / 2000)
            os.killpg(process.pid, signal.SIGINT)
        assert 0 <= int(said(process)) <= 20  # an interrupted learn may have counted


def test_half_a_request_and_an_unread_reply_are_passed_over(bandit: ballast.Bandit, monkeypatch: pytest.MonkeyPatch) -> None:
    d, pipe = bandit.decide({}, ["a"]), bandit._pipe

    def interrupt(data: Any) -> None:
        if data.startswith(b"\x1e"):
            pipe.process.input.write(data[:-3])
        raise KeyboardInterrupt

    for method, call in (("_write", lambda: bandit.learn(d, 125)), ("_read", lambda: bandit.decide({}, range(4999)))):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(pipe, method, interrupt)
            call()
        assert bandit.summary() == []


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_command_ends_with_its_call(ending: signal.Signals, tmp_path: Path) -> None:
    os.mkfifo(log := tmp_path / "log.csv")
    (temporary := tmp_path / "temporary").mkdir()
    script = f"try:\n    ballast.evaluate({str(log)!r})\nexcept KeyboardInterrupt:\n    print('stopped')\n    time.sleep(600)"
    with python(script, temporary) as process, open(log, "w"):  # it opens once the command has, which then waits for rows
        pid = next(int(stat.parent.name) for stat in Path("/proc").glob("[0-9]*/stat") if parent_of(stat) == process.pid)
        os.killpg(process.pid, ending)
        if ending == signal.SIGINT:
            assert said(process) == "stopped"
            assert list(temporary.iterdir()) == []
        eventually(lambda: not is_running(pid))


def parent_of(stat: Path) -> int:
    try:
        return int(stat.read_text().rpartition(")")[2].split()[1])
    except OSError:
        return 0


def test_a_fork_neither_uses_nor_ends_the_parents_bandit(tmp_path: Path) -> None:
    script = """
import multiprocessing
b = ballast.Bandit()
b.learn(b.decide({}, ["a"]), 1)
if os.fork() == 0:
    try:
        b.summary()
    except ballast.ProcessError as error:
        print(error)
    sys.exit()
os.wait()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(ballast.Bandit.summary, [b]) == b.summary() != [])
"""
    with python(script, tmp_path) as process:
        assert "belongs to the process that made it" in said(process)
        assert said(process) == "True"


def test_a_model_can_be_saved_at_exit(tmp_path: Path) -> None:
    script = f"""
import atexit
atexit.register(lambda: b.save({str(tmp_path / "model")!r}))
b = ballast.Bandit()
b.learn_from({{}}, "a", 1)
"""
    with python(script, tmp_path) as process:
        process.wait()
    assert ballast.Bandit.load(tmp_path / "model").summary()[0]["count"] == 1


@pytest.mark.parametrize("weight", [None, 1])
def test_an_interrupted_slate_is_learned_whole_or_not_at_all(bandit: ballast.Bandit, weight: float | None) -> None:
    slate, write = bandit.decide_slate({}, ["a", "b", "c"], 3), bandit._pipe._write

    def interrupted(data: bytes) -> None:
        write(data[:-9])
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(bandit._pipe, "_write", interrupted)
        bandit.learn(slate, 5, weight=weight)
    assert bandit.summary() == []
    bandit.learn(slate, 5, weight=weight)
    assert [action["count"] for action in bandit.summary()] == [1, 1, 1]
