import errno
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

import w2v
from w2v.files.writing import write_output
from w2v.runtime import machine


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


def test_a_file_url_is_a_path(run, fails, tmp_path):
    corpus = write("my corpus.txt", "a b\n" * 9)
    assert "also an input" in fails("train", corpus, "-o", (tmp_path / corpus).as_uri())
    write("old.txt", "old")
    assert "min-count" in fails("train", corpus, "-o", f"file://{tmp_path}/old.txt", "--min-count", 99)
    assert Path("old.txt").read_text() == "old" and corpus.read_text() == "a b\n" * 9
    run("train", (tmp_path / corpus).as_uri(), "-o", f"file://{tmp_path}/v.npy")
    assert w2v.load(f"file://{tmp_path}/v.npy").words == ["</s>", "a", "b"]


@pytest.mark.parametrize("scheme", ["ftp", "sftp", "webhdfs"])
def test_a_scheme_that_could_leave_half_a_file_is_not_written(fails, web, planted, scheme):
    assert "half a file" in fails("train", planted, "-o", web.url.replace("http", scheme) + "/v", status=2)


@pytest.mark.parametrize("option", ["--checkpoint", "--save-vocab", "-o"])
def test_an_output_may_not_become_part_of_the_corpus(fails, option):
    write("corpus/a.txt", "a b\n" * 9)
    others = [] if option == "-o" else ["-o", "v"]
    assert "as part of corpus" in fails("train", "corpus", option, "corpus/new", *others)


@pytest.mark.parametrize("name", ["v.csv", "v.JSON", "v.parquet", "v.safetensors", "v.pt", "v.npz", "v.csv.gz"])
def test_a_suffix_is_a_promise(run, fails, planted, planted_vectors, name):
    assert "does not write this as" in fails("train", planted, "-o", name, status=2)
    assert "does not write this as" in fails("convert", planted_vectors, name, status=2)
    assert not os.listdir()


def test_a_folder_that_cannot_rename_is_found_first(monkeypatch, fails):
    def replace(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(os, "replace", replace)
    assert "v: cannot write: Function" in fails("train", write("corpus", b"\0"), "-o", "v")
    assert os.listdir() == ["corpus"]


@pytest.mark.skipif(os.geteuid(), reason="only root can give a file away")
def test_the_owner_stays(run, planted_vectors):
    os.chown(write("v", "old"), 1234, 5678)
    run("convert", planted_vectors, "v")
    assert (os.stat("v").st_uid, os.stat("v").st_gid) == (1234, 5678)


@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-", "2>&1 | true", "--json >/dev/full", "--json | true"])
def test_a_lost_log_does_not_cost_the_run(planted, redirection):
    command = f"set -o pipefail; w2v train {planted} -o v --checkpoint ck {redirection}"
    assert subprocess.run(["bash", "-c", command]).returncode == 0
    assert len(w2v.load("v")) == len(w2v.load("ck")) == 62


@pytest.mark.parametrize(("ending", "name"), [("<&-", "standard input"), ("cat1 >&-", "standard output")])
def test_a_closed_stream_is_named(planted_vectors, ending, name):
    done = subprocess.run(f"w2v similarity {planted_vectors} {ending}", shell=True, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and done.stderr.startswith(f"w2v: error: {name}") and done.stderr.count("\n") == 1


def test_an_open_output_is_not_blamed_for_another_files_failure():
    with pytest.raises(FileNotFoundError, match="other"), write_output("out.gz"):
        Path("other").read_text()
    with pytest.raises(w2v.W2VError, match=r"^/dev/full"), write_output("out"), write_output("/dev/full") as full:
        full.write(b"x")
