"""The pool of processes, and SIGTERM as an interrupt."""

import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path

import psutil
import pytest

from fourkind_agents.processes.workers import WorkerDied, Workers
from fourkind_env.support.interrupts import defer_interrupts, sigterm_as_interrupt


def count_to(number, on_progress):
    print("This must not get into the answers.")
    for each in range(number):
        on_progress(each, number)
    return "done"


def work_until_stopped(path, on_progress):
    try:
        on_progress(os.getpid())
        time.sleep(100)
    except KeyboardInterrupt:
        time.sleep(0.1)  # A second interrupt would come here.
        Path(path).write_text("saved")
        raise


def miss_the_first_signal(path, on_progress):
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    on_progress()
    signal.sigwait([signal.SIGTERM])
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    work_until_stopped(path, on_progress=lambda _: None)


def test_results_errors_warnings_and_progress_come_back():
    seen = []
    with Workers(1) as workers:
        counting = workers.submit(count_to, 2, on_progress=lambda *news: seen.append(news))
        assert (counting.result(), seen) == ("done", [(0, 2), (1, 2)])
        with pytest.raises(ZeroDivisionError):
            workers.submit(divmod, 1, 0).result()
        with pytest.warns(UserWarning, match="careful"):
            workers.submit(warnings.warn, "careful").result()
        worker = psutil.Process(workers.submit(os.getpid).result())
    assert not worker.is_running()


def test_a_worker_that_dies_fails_only_its_own_call():
    with Workers(1) as workers:
        dying, later = workers.submit(os._exit, 7), workers.submit(abs, -3)
        with pytest.raises(WorkerDied, match="status 7"):
            dying.result()
        assert later.result() == 3


def test_closing_interrupts_the_running_call_and_cancels_the_waiting_one(tmp_path):
    begun = threading.Event()
    with Workers(1) as workers:
        workers.submit(work_until_stopped, tmp_path / "a", on_progress=lambda _: begun.set())
        waiting = workers.submit(abs, 1)
        begun.wait()
    assert (tmp_path / "a").read_text() == "saved"
    assert waiting.cancelled()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot hold a signal back")
def test_a_call_that_sleeps_through_the_interrupt_is_woken_again(tmp_path):
    begun = threading.Event()
    with Workers(1) as workers:
        workers.submit(miss_the_first_signal, tmp_path / "a", on_progress=begun.set)
        begun.wait()
    assert (tmp_path / "a").read_text() == "saved"


def test_the_worker_of_a_killed_unguarded_script_saves_and_ends(tmp_path):
    (tmp_path / "script.py").write_text(
        f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
        "from test_workers import Workers, work_until_stopped\n"
        "Workers().submit(work_until_stopped, 'a', on_progress=print).result()"
    )
    command = [sys.executable, "-u", "script.py"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=-1, stderr=-1) as script:
        script.stdout.readline()
        script.kill()
        assert script.stderr.read() == b""  # It ends when the worker does.
    assert (tmp_path / "a").read_text() == "saved"


def test_sigterm_waits_for_a_save_then_interrupts_and_exits_with_143():
    events = []

    def work():
        with sigterm_as_interrupt():
            try:
                with defer_interrupts():
                    signal.raise_signal(signal.SIGTERM)
                    events.append("written")
            except KeyboardInterrupt:
                signal.raise_signal(signal.SIGTERM)
                events.append("saved")

    with pytest.raises(SystemExit, match="143"):
        work()
    assert events == ["written", "saved"]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.parametrize("ending", ["\\n", ""])
def test_what_python_prints_as_it_starts_is_no_answer(tmp_path, monkeypatch, ending):
    (tmp_path / "sitecustomize.py").write_text(f"print('Welcome', end='{ending}', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Workers(1) as workers:
        assert [workers.submit(abs, -number).result() for number in (1, 2)] == [1, 2]
