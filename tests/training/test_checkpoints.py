import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, planted_text, wait_for, write

import w2v
from w2v.files.tensors import load_tensors
from w2v.progress import Progress
from w2v.training.worker_pool import WorkerPool

STORED = ROOT / "tests/stored"


class StopAfter(Progress):
    def __init__(self, epochs):
        self.epochs = epochs

    def epoch(self, record):
        if record["epoch"] == self.epochs:
            raise KeyboardInterrupt


def interrupted(corpus, **options):
    with pytest.raises(KeyboardInterrupt):
        w2v.train(corpus, checkpoint="ck", progress=StopAfter(2), **options)


def test_kills_at_random_moments_change_no_byte(planted):
    command = ["w2v", "train", planted, "-cbow", "0", "-hs", "1", "-sample", "0", "-iter", "40", "-threads", "1", "-q"]
    subprocess.run([*command, "-o", "unbroken.bin"], check=True)
    write("out.bin", "old")
    generator, stamp, places = (random.Random(0), lambda: Path("ck").exists() and Path("ck").stat().st_mtime_ns, [])
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT) * 2:
        before = stamp()
        with subprocess.Popen([*command, "-o", "out.bin", "--checkpoint", "ck", "--checkpoint-every", "0"]) as process:
            wait_for(lambda before=before: stamp() != before)
            time.sleep(generator.random() * 0.02)
            process.send_signal(number)
        assert process.returncode == (-number if number == signal.SIGKILL else 128 + number)
        assert Path("out.bin").read_text() == "old"
        place = load_tensors("ck").details["place"]
        places.append(place["epoch"] + place["fraction"])
    subprocess.run([*command, "-o", "out.bin", "--checkpoint", "ck"], check=True)
    assert places == sorted(places) and places[0] < places[-1]
    assert Path("out.bin").read_bytes() == Path("unbroken.bin").read_bytes()


@pytest.mark.parametrize(
    "options", [{}, {"model": "hlbl"}, {"model": "cw"}, {"softmax": True}, {"positions": True}, {"subwords": True}]
)
def test_a_signal_in_mid_epoch_resumes_exactly(monkeypatch, planted, options):
    options |= {"size": 10, "threads": 1, "epochs": 2}
    unbroken, record = w2v.train(planted, **options), WorkerPool._record

    def interrupting(self, job, tally):
        record(self, job, tally)
        if job.number == 2:
            os.kill(os.getpid(), signal.SIGINT)
            wait_for(lambda: self._allowed == self._taken)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(WorkerPool, "_record", interrupting)
        w2v.train(planted, checkpoint="ck", **options)
    assert 0 < load_tensors("ck").details["place"]["fraction"] < 1
    assert np.array_equal(w2v.train(planted, checkpoint="ck", **options).matrix, unbroken.matrix)


def test_the_rnn_resumes_exactly(planted):
    options = {"hidden": 16, "epochs": 3, "threads": 1}
    w2v.rnnlm.train(planted, output="unbroken", **options)
    with pytest.raises(KeyboardInterrupt):
        w2v.rnnlm.train(planted, checkpoint="ck", progress=StopAfter(1), **options)
    w2v.rnnlm.train(planted, output="resumed", checkpoint="ck", **options)
    assert Path("resumed").read_bytes() == Path("unbroken").read_bytes()


def test_an_unfinished_checkpoint_names_the_difference(fails, planted):
    interrupted(planted)
    saved, command = Path("ck").read_bytes(), ("train", "-o", "v", "--checkpoint", "ck")
    assert "--window 5, not 6" in fails(*command, planted, "--window", 6)
    assert "another corpus (44,000 tokens of 62 words, not 1,100" in fails(
        *command, write("less.txt", planted_text(100)), "-min-count", 5
    )
    *start, last_but_one, last = planted.read_text().splitlines(True)
    assert "in other text" in fails(*command, write("swapped.txt", "".join([*start, last, last_but_one])))
    assert "another command" in fails("rnnlm", *command, planted)
    assert Path("ck").read_bytes() == saved


def test_a_finished_checkpoint_is_replaced(run, planted):
    interrupted(planted)
    assert "Resuming after 2.00 epochs" in run("train", planted, "-o", "v", "--checkpoint", "ck").err
    assert np.array_equal(w2v.load("ck").matrix, w2v.load("v").matrix)
    assert (
        "Epoch 1:" in run("train", write("new.txt", planted_text(500)), "-o", "v", "--checkpoint", "ck", "-size", 7).err
    )
    assert w2v.load("ck").matrix.shape[1] == 7


def test_a_damaged_or_foreign_file_is_never_overwritten(fails, planted):
    interrupted(planted)
    whole = Path("ck").read_bytes()
    flipped = whole[:-900] + bytes([whole[-900] ^ 1]) + whole[-899:]
    newer = whole.replace(b'"version": "2"', b'"version": "3"')
    for content, message in (
        (whole[:-5], "cut short"),
        (flipped, "checksum"),
        (newer, "newer w2v"),
        (b"notes", "not a w2v"),
    ):
        assert message in fails("train", planted, "-o", "v", "--checkpoint", write("ck", content))
        assert Path("ck").read_bytes() == content


def test_format_1_still_opens(run):
    """The files were written by the first release, from corpus.txt. Never write them again."""
    write("ck", (STORED / "format-1.checkpoint").read_bytes())
    np.testing.assert_array_equal(w2v.load("ck").matrix, w2v.load(STORED / "format-1.vectors.txt").matrix)
    command = ("train", STORED / "corpus.txt", "-o", "v", "--checkpoint", "ck", "-size", 4, "-hs", 1, "-sample", 0)
    assert "Resuming after 2.00 epochs" in run(*command).err
    result = w2v.rnnlm.load(STORED / "format-1.rnnlm").test(STORED / "corpus.txt")
    assert result["perplexity"] == pytest.approx(5.53418, rel=1e-4)


@pytest.mark.parametrize(("version", "n_classes"), [(1, 4), (2, 6)])
def test_an_rnn_checkpoint_of_each_version_resumes(version, n_classes):
    """Each was stopped after 2 of 4 epochs."""
    stored = load_tensors(write("ck", (STORED / f"format-{version}.rnn.checkpoint").read_bytes()))
    text = STORED / "corpus.txt"
    w2v.rnnlm.train(text, valid=text, checkpoint="ck")
    resumed = load_tensors("ck").tensors
    assert resumed["class_of"].max() + 1 == n_classes and resumed["energy.input"].min() >= 3000
    assert resumed["state"][0] < stored.tensors["state"][0]  # the best loss so far


def test_an_rnn_checkpoint_of_another_corpus_is_refused(fails, planted):
    write("ck", (STORED / "format-2.rnn.checkpoint").read_bytes())
    assert "another corpus" in fails("rnnlm", "train", planted, "-o", "model", "--checkpoint", "ck")


def test_a_run_resumes_with_its_own_settings(run, planted):
    interrupted(planted, size=7, sample=0.001)
    assert "Resuming" in run("train", planted, "-o", "v", "--checkpoint", "ck").err
    assert w2v.load("v").matrix.shape[1] == 7


def test_a_checkpoint_that_does_not_fit_does_not_end_the_run(planted):
    def shrink():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    command = [
        "w2v",
        "train",
        planted,
        "-o",
        "v.bin",
        "--size",
        "1000",
        "--checkpoint",
        "ck",
        "--checkpoint-every",
        "0",
    ]
    done = subprocess.run(command, preexec_fn=shrink, capture_output=True, text=True)
    assert done.returncode == 0 and "checkpoint was not saved" in done.stderr and os.listdir() == ["v.bin"]
