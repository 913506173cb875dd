import os
import resource
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from support import write

from w2v import machine
from w2v.files.writing import write_output


def test_a_failure_leaves_the_old_file_and_nothing_else():
    write("out.txt", "old")
    with pytest.raises(KeyboardInterrupt), write_output("out.txt") as output:
        output.write(b"new")
        raise KeyboardInterrupt
    assert os.listdir() == ["out.txt"] and Path("out.txt").read_text() == "old"


def test_a_link_stays_a_link_and_permissions_stay():
    write("real.txt", "old").chmod(0o600)
    Path("link.txt").symlink_to("real.txt")
    with write_output("link.txt") as output:
        output.write(b"new")
    assert Path("link.txt").is_symlink() and Path("real.txt").read_text() == "new"
    assert Path("real.txt").stat().st_mode & 0o777 == 0o600


def test_a_named_pipe_is_written_directly(run, planted_vectors):
    os.mkfifo("pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("pipe").read_bytes()))
    reader.start()
    run("convert", planted_vectors, "pipe", "--binary")
    reader.join()
    assert received == [planted_vectors.read_bytes()] and Path("pipe").is_fifo()


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("missing/out.bin", "No such file"),
        (".", "Is a directory"),
        ("corpus/a.txt", "also an input"),
        ("link", "also an input"),
        ("/proc/out.bin", "cannot write"),
    ],
)
def test_a_bad_output_fails_before_the_corpus_is_read(fails, output, message):
    write("corpus/a.txt", b"\0 reading this would be another error")
    Path("link").symlink_to("corpus/a.txt")
    assert message in fails("train", "corpus", "-o", output)


def test_two_outputs_cannot_share_a_name(fails, planted):
    assert "two outputs" in fails("train", planted, "-o", "same", "--save-vocab", "./same")


@pytest.mark.parametrize(("limit", "message"), [(20_000, "--temp-dir"), (400_000, "out.txt: cannot write")])
def test_a_full_disk(planted, limit, message):
    def shrink():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    write("out.txt", "old")
    command = ["w2v", "train", planted, "-o", "out.txt", "--size", "1000", "--iter", "1", "--temp-dir", ".", "-q"]
    done = subprocess.run(command, preexec_fn=shrink, capture_output=True, text=True)
    assert done.returncode == 1 and message in done.stderr and done.stderr.count("\n") == 1
    assert os.listdir() == ["out.txt"] and Path("out.txt").read_text() == "old"


@pytest.mark.parametrize("options", ["--model ppmi --size 600", "--model lsa --size 1500"], ids=["sparse", "dense"])
def test_a_signal_during_the_svd(options):
    lines = np.random.default_rng(0).integers(0, 5000, (4000, 60)).astype(str)
    command = ["w2v", "train", write("text", "\n".join(map(" ".join, lines))), "-o", "out", *options.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as job:
        next(line for line in job.stderr if line.startswith("Matrix"))
        time.sleep(0.4)
        job.terminate()
        assert (job.stderr.read(), job.wait()) == ("w2v: stopped by SIGTERM\n", 128 + signal.SIGTERM)
    assert os.listdir() == ["text"]


def test_cgroup_limits_count_from_any_level(monkeypatch, tmp_path):
    write("proc/self/cgroup", "0::/job/step\n")
    write("cgroup/job/cpu.max", "50000 100000\n")
    write("cgroup/job/step/cpu.max", "max 100000\n")
    write("cgroup/job/step/memory.max", "123456\n")
    monkeypatch.setattr(machine, "PROC", tmp_path / "proc")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path / "cgroup")
    assert (machine.cores(), machine.memory()) == (1, 123456)
