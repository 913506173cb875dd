import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import write

import w2v
from w2v.options import flag, options_of
from w2v.settings import TrainSettings


def test_the_c_tools_line_is_the_long_one(run, planted):
    short = "-cbow 0 -size 9 -window 3 -negative 2 -sample 1e-2 -threads 1 -binary 1 -iter 2 -alpha 0.03 -hs 1"
    long = "--model skipgram --size=9 --window 3 --negative 2 --sample 0.01 --threads 1 --binary --epochs 2"
    run("train", "-train", planted, "-output", "a", *short.split(), "-min-count", 2, "-debug", 0)
    run("train", "--hs", planted, "-o", "b", *long.split(), "--alpha", 0.03, "--min-count", 2)
    assert Path("a").read_bytes() == Path("b").read_bytes()
    assert Path("a").read_bytes().startswith(b"62 9\n</s> ")


@pytest.mark.parametrize(
    ("flags", "is_binary"),
    [
        ("-o v.bin", True),
        ("-o v.vec", False),
        ("-o v.bin -binary 0", False),
        ("-o v.bin --text", False),
        ("-o v.txt --binary -binary 1", True),
    ],
)
def test_the_name_decides_the_format_unless_a_flag_does(run, planted, flags, is_binary):
    run("train", planted, "-iter", 1, *flags.split())
    assert (b"\0" in Path(flags.split()[1]).read_bytes()) == is_binary


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-outptu x", "did you mean -output?"),
        ("-out x", "did you mean -output?"),
        ("--windwo 3", "did you mean --window?"),
        ("-min_count 3", "did you mean -min-count?"),
        *(
            (f"{flag} {value}", f"{flag} must be")
            for flag in ("--size", "--window", "--threads", "--iter")
            for value in (0, -1)
        ),
        ("--alpha nan", "--alpha must be"),
        ("--alpha 0", "--alpha must be"),
        ("--sample inf", "--sample must be"),
        ("--size big", "not a valid integer"),
        ("--size", "needs a value"),
        ("-negative 0", "nothing would be learnt"),
        ("--model lsa --window 3", "does not take --window"),
        ("--shift 5", "does not take --shift"),
        ("--softmax -negative 5", "--softmax replaces"),
        ("-hs 1 -negative 0 --vectors sum", "needs output vectors"),
        ("-cbow 0 --model cbow", "disagree"),
        ("-binary 0 --binary", "disagree"),
        ("-size 5 --size 6", "disagree"),
        ("-binary 2", "-binary"),
    ],
)
def test_wrong_usage(fails, planted, flags, message):
    assert message in fails("train", planted, "-o", "out", *flags.split(), status=2)
    assert not os.listdir()


def test_the_api_checks_as_the_command_does(planted):
    for options in ({"size": 2.5}, {"model": "glove"}, {"preset": "worst"}, {"format": "xml", "output": "v"}):
        with pytest.raises(w2v.UsageError):
            w2v.train(planted, **options)


def test_explicit_options_win_over_a_preset():
    assert TrainSettings.of(preset="best").size != 50 == TrainSettings.of(preset="best", size=50).size


def test_debug_levels(run, planted):
    assert run("train", planted, "-o", "v", "-debug", 0).err == run("train", planted, "-o", "v", "--quiet").err == ""
    assert "Vocab size: 62\nWords in train file: 44000\n" in run("train", planted, "-o", "v", "-debug", 1).err


def test_version_names_the_kernel():
    def version(kernel):
        return subprocess.run(
            ["w2v", "--version"], env=os.environ | {"W2V_KERNEL": kernel}, capture_output=True, text=True
        )

    assert version("baseline").stdout == f"w2v {w2v.__version__} (baseline kernel)\n"
    assert version("neon9").stderr.startswith("w2v: error: W2V_KERNEL=neon9: this build and CPU can run baseline")


def test_help_and_a_query_import_only_what_they_use(planted_vectors):
    def imported(*arguments):
        code = f"import sys, w2v.cli; w2v.cli.run({list(arguments)}); print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert "numpy" not in imported("--help")
    assert not {"scipy", "smart_open", "tqdm", "mpi4py"} & imported("similarity", str(planted_vectors), "cat1")


def test_help_leads_with_the_main_options_and_leaves_none_out(run):
    main, _, rest = run("train", "--help").out.partition("Main options:")[2].partition("\n\n")
    assert "--preset" in main and "--ns-exponent" not in main
    assert all(flag(own.name) in (main + rest).replace(",", " ").split() for own, _ in options_of(TrainSettings))
    assert "Use them:\n  similarity" in run("--help").out


def test_shell_completion():
    environment = os.environ | {"_W2V_COMPLETE": "bash_complete", "COMP_WORDS": "w2v train --wi", "COMP_CWORD": "2"}
    assert subprocess.check_output(["w2v"], env=environment, text=True) == "plain,--window\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("stage", ["reading", "training"])
def test_a_signal_ends_the_run_and_leaves_nothing(planted, number, stage):
    write("out.bin", "old")
    command = ["w2v", "train", "-", "-o", "out.bin", "--iter", "1000000", "--temp-dir", "."]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(planted.read_bytes())  # more than a pipe holds, so it is being read
        if stage == "training":
            process.stdin.close()
            next(line for line in process.stderr if line.startswith(b"Epoch"))
        process.send_signal(number)
        log = process.stderr.read()
    assert process.returncode == 128 + number and b"Traceback" not in log
    assert os.listdir() == ["out.bin"] and Path("out.bin").read_text() == "old"


@pytest.mark.parametrize("command", ["yes cat1 | w2v similarity {}", "w2v convert {} - --text"])
def test_a_closed_pipe_ends_quietly(planted_vectors, command):
    done = subprocess.run(command.format(planted_vectors) + " | head -c 1", shell=True, capture_output=True)
    assert (len(done.stdout), done.stderr) == (1, b"")
