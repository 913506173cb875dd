"""Real MPI processes on this machine."""

import gzip
import json
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import stems, topic_purity, unseen_words_find_their_topics, wait_for, write

import w2v
from w2v.files.tensors import load_tensors

OPTIONS = ["--size", "20", "--sample", "0", "--threads", "1", "-o", "out.bin"]


def mpirun(ranks, *arguments, program=("w2v",)):
    """Each rank notes its process ID first."""
    shell = ["sh", "-c", 'echo $$ > pid.$PMI_RANK; exec "$@"', "sh"]
    return ["mpiexec", "-n", str(ranks), *shell, *program, "train", "--mpi", *OPTIONS, *map(str, arguments)]


def finished(command):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize(
    ("ranks", "packed", "options"), [(2, False, ["-cbow", "0", "-hs", "1"]), (3, False, []), (4, True, [])]
)
def test_ranks_build_one_vocabulary_and_learn(run, planted, ranks, packed, options):
    """The text is sorted by topic, so the leader can learn the later topics only from the other ranks."""
    lines = sorted(planted.read_bytes().splitlines(True), key=lambda line: line.replace(b"the ", b"")[:3])
    if packed:  # uneven shares, and more ranks than files
        write("corpus/a.gz", gzip.compress(b"".join(lines[:1500])))
        write("corpus/b.gz", gzip.compress(b"".join(lines[1500:])))
        write("corpus/c.gz", gzip.compress(b"cat1 cat2 rare\n" * 9))
    corpus = "corpus" if packed else write("corpus.txt", b"".join(lines))
    done = finished(mpirun(ranks, corpus, "--save-vocab", "vocab.txt", "--json", *options))
    assert done.returncode == 0, done.stderr
    assert Path("vocab.txt").read_text() == run("train", corpus, "--save-vocab", "-").out
    assert [json.loads(line)["epoch"] for line in done.stdout.splitlines()] == [1, 2, 3, 4, 5]
    assert topic_purity(w2v.load("out.bin")) > 0.95


@pytest.mark.parametrize("options", [[], ["-cbow", "0", "-hs", "1"]], ids=str)
def test_ranks_learn_subwords(inflected, options):
    topic_of = {stem: number for number, topic in enumerate(stems()) for stem in topic}
    write("sorted.txt", "".join(sorted(inflected.read_text().splitlines(True), key=lambda line: topic_of[line[:6]])))
    done = finished(mpirun(3, "sorted.txt", "--subwords", "--format", "w2v", *options))
    assert done.returncode == 0, done.stderr
    assert unseen_words_find_their_topics(w2v.load("out.bin"))


def test_one_rank_trains_as_one_process(run, planted):
    assert finished(mpirun(1, planted)).returncode == 0
    run("train", planted, *OPTIONS[:-1], "alone.bin")
    assert Path("out.bin").read_bytes() == Path("alone.bin").read_bytes()


def test_an_error_on_one_rank_ends_the_job(planted):
    write("out.bin", "old")
    done = finished(mpirun(3, planted, write("bad.txt", b"x y\0")))
    assert done.returncode and "bad.txt: not text" in done.stderr and "Traceback" not in done.stderr
    assert Path("out.bin").read_text() == "old"


@pytest.mark.parametrize(("number", "later_ranks"), [(signal.SIGKILL, 3), (signal.SIGTERM, 1)])
def test_a_death_ends_the_job_and_other_ranks_resume(planted, number, later_ranks):
    write("out.bin", "old")
    arguments = (planted, "--iter", 12, "--checkpoint", "ck")
    with subprocess.Popen(mpirun(2, *arguments, "--checkpoint-every", 0), stdin=subprocess.DEVNULL) as job:
        wait_for(Path("ck").exists)
        os.kill(int(Path("pid.1").read_text()), number)
        assert job.wait(60)
    assert Path("out.bin").read_text() == "old" and not load_tensors("ck").details["complete"]
    done = finished(mpirun(later_ranks, *arguments))
    assert done.returncode == 0 and "Resuming" in done.stderr, done.stderr
    assert topic_purity(w2v.load("out.bin")) > 0.95


def test_a_rank_that_falls_silent_ends_the_job(planted):
    impatient = "import w2v.cli, w2v.training.distributed.process_group as group; group.SILENCE = 3; w2v.cli.main()"
    arguments = (planted, "--iter", 10**6, "--checkpoint", "ck", "--checkpoint-every", 0)
    command = mpirun(2, *arguments, program=(sys.executable, "-c", impatient))
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as job:
        wait_for(Path("ck").exists)
        os.kill(int(Path("pid.1").read_text()), signal.SIGSTOP)
        try:
            assert "has not answered" in job.communicate(timeout=30)[1] and job.returncode
        finally:
            job.kill()
    assert not Path("out.bin").exists() and not load_tensors("ck").details["complete"]


def test_a_signal_to_all_ranks_during_the_last_write_saves_the_checkpoint(planted):
    os.mkfifo("out.bin")
    output = os.open("out.bin", os.O_RDWR)
    command = mpirun(2, write("text", " ".join(map(str, range(5000))) * 5), "--checkpoint", "ck", "--iter", 1)
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as job:
        assert select.select([output], [], [], 60)[0]
        for rank in (1, 0):
            os.kill(int(Path(f"pid.{rank}").read_text()), signal.SIGTERM)
            time.sleep(0.3)
        assert job.wait(60)
    os.close(output)
    assert load_tensors("ck").details["place"]["finished"]


def test_a_launcher_that_did_not_join_the_ranks(planted):
    environment = os.environ | {"SLURM_NTASKS": "8", "SLURM_PROCID": "3"}
    done = subprocess.run(["w2v", "train", "--mpi", planted, *OPTIONS], env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "--mpi=pmix" in done.stderr and not Path("out.bin").exists()


def test_without_the_extra(monkeypatch, fails, planted):
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    assert "pip install '.[mpi]'" in fails("train", planted, "--mpi", *OPTIONS)
