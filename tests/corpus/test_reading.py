import gzip
import io
import json
import tarfile
import zipfile
from pathlib import Path

import pytest
from support import read_corpus, tokens_of, write

import w2v
from w2v.files.writing import write_output

CLEAN = "the café is open\nthe door is\u00a0shut\n"
TOKENS = ["the", "café", "is", "open", "</s>", "the", "door", "is\u00a0shut", "</s>"]
COUNT = ("train", "--min-count", "1", "--save-vocab", "-", "-q")


def packed(name, text=CLEAN):
    with write_output(name) as output:
        output.write(text.encode())
    return Path(name)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "   "),
        CLEAN.rstrip(),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_files_as_people_save_them(content):
    assert tokens_of(read_corpus(write("corpus.txt", content))) == TOKENS


def test_blank_lines_add_only_to_the_line_marker(run):
    assert run(*COUNT, "-", stdin="b a\n\n\na\n").out == "</s> 4\na 2\nb 1\n"


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst", ".zip"])
def test_archives_whole_and_cut_off(run, fails, suffix):
    path = packed(f"corpus.txt{suffix}")
    assert tokens_of(read_corpus(path)) == TOKENS
    assert run(*COUNT, "-", stdin=path.read_bytes()).out.startswith("</s> 2\nthe 2\n")
    write(path, path.read_bytes()[:-9])
    assert f"corpus.txt{suffix}: cannot read" in fails("train", path, "-o", "out.bin")
    assert not Path("out.bin").exists()


def tar_of(files, mode="w"):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


def zip_of(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name in reversed(files):
            archive.writestr(name, files[name])
    return stream.getvalue()


@pytest.mark.parametrize("pack", [tar_of, lambda files: tar_of(files, "w:xz"), zip_of])
def test_an_archive_is_read_as_a_folder_is(run, pack):
    first, second = CLEAN.splitlines()
    files = {"./a.txt": first.encode(), "./.hidden": b"\0", "b/c.jsonl.gz": gzip.compress(json.dumps(second).encode())}
    assert tokens_of(read_corpus(write("archive", pack(files)))) == TOKENS
    assert run(*COUNT, "-", stdin=pack({"inner": pack(files)})).out.startswith("</s> 2\nthe 2\n")


def test_a_damaged_tar_archive(fails):
    whole = tar_of({"a": b"one\n", "b": b"two\n"})
    for damaged in (whole[:1024], whole[:1026], whole[:1030] + b"x" + whole[1031:], whole + whole):
        assert "a.tar: cannot read" in fails(*COUNT, write("a.tar", damaged))


def test_paragraphs_and_wikiextractors_tags():
    text = '<doc id="1" title="a">\r\nthe café\r\nis open\r\n \r\n\r\nthe\r\ndoor is\u00a0shut\r\n</doc>\r\n'
    assert tokens_of(read_corpus(write("text", text), paragraphs=True)) == TOKENS


def test_text_that_needs_an_option_names_it(run, fails):
    assert "--tokenize" in fails(*COUNT, write("zh", "我们每天都在学校学习中文和数学。\n" * 3))
    run(*COUNT, write("split", "我们 每天 都 在 学校\n"))
    write("corpus/clean", "word " * 1500)
    write("corpus/old", "CAFÉ ".encode("cp1252"))
    assert "corpus/old: kept 1 byte" in run(*COUNT, "corpus", "--lowercase").err
    write("corpus/older", "CAFÉ ".encode("cp1252"))
    assert "--encoding" in fails(*COUNT, "corpus", "--lowercase")


def test_a_folder_is_its_visible_files_in_order():
    first, second = CLEAN.splitlines()
    write("corpus/a.txt", first)
    write("corpus/.DS_Store", b"\0")
    write("corpus/b/c.gz", gzip.compress(second.encode()))
    assert tokens_of(read_corpus("corpus")) == TOKENS == tokens_of(read_corpus(["corpus/a.txt", "corpus/b"]))


def test_a_pipe_serves_every_epoch(run, planted):
    options = ("--size", 8, "--threads", 1, "--iter", 3, "-o", "-")
    assert run("train", "-", *options, stdin=planted.read_bytes()).out == run("train", planted, *options).out


def test_another_encoding(run, fails):
    path = write("corpus.txt", CLEAN.encode("cp1252"))
    assert tokens_of(read_corpus(path, encoding="cp1252")) == TOKENS
    result = run(*COUNT, path)
    assert "caf\udce9 1" in result.out
    assert result.err.count("\n") == 1 and "2 bytes" in result.err and "--encoding" in result.err
    assert "cannot decode" in fails(*COUNT, path, "--encoding", "ascii")
    assert "unknown encoding" in fails(*COUNT, path, "--encoding", "hex", status=2)


def test_a_binary_file_is_refused(fails):
    assert "corpus.txt: not text: it starts b'abc\\x00def'" in fails(*COUNT, write("corpus.txt", b"abc\0def"))


def test_long_tokens_are_kept_whole_or_skipped_and_reported():
    with pytest.warns(w2v.W2VWarning, match="skipped 2 tokens longer than 1,000 bytes"):
        corpus = read_corpus(write("corpus.txt", f"{'я' * 500} {'я' * 501} a {'b' * 3_000_000} c"))
    assert tokens_of(corpus) == ["я" * 500, "a", "c", "</s>"]


@pytest.mark.parametrize(
    ("text", "message"), [("", "0 tokens were read"), ("a a b", "3 tokens were read, and the top count is 2")]
)
def test_nothing_reaches_min_count(fails, text, message):
    assert message in fails("train", write("corpus.txt", text), "-o", "out.bin")


def test_pruning_is_reported_and_keeps_the_stream_true(monkeypatch):
    monkeypatch.setattr("w2v.corpus.corpus.MAX_DISTINCT_WORDS", 500)
    monkeypatch.setattr("w2v.files.reading.BLOCK", 1000)
    with pytest.warns(w2v.W2VWarning, match="pruned"):
        corpus = read_corpus(write("corpus.txt", "".join(f"a rare{i} b\n" for i in range(3000))), min_count=2)
    assert tokens_of(corpus) == ["a", "b", "</s>"] * 3000


def test_max_vocab_keeps_the_top_words(run):
    assert run(*COUNT, "-", "--max-vocab", 2, stdin="c b a a b a").out == "</s> 1\na 3\nb 2\n"


def test_the_vocabulary_file_is_the_c_tools(run, shared):
    sample = shared / "samples/c-tool"
    run("train", "-train", sample / "corpus.txt", "-save-vocab", "vocab.txt")
    assert Path("vocab.txt").read_bytes() == (sample / "vocab.txt").read_bytes()


def test_read_vocab_sorts_filters_and_drives_training(run, fails, planted):
    write("vocab.txt", "cat1 7\r\ncat2 90\r\nrare 1\r\nunseen 8\r\n")
    run("train", planted, "-read-vocab", "vocab.txt", "-o", "out.txt", "-sample", 0)
    assert w2v.load("out.txt").words == ["</s>", "cat2", "unseen", "cat1", "rare"]
    run("train", planted, "-read-vocab", "vocab.txt", "-o", "out.txt", "-min-count", 8)
    assert w2v.load("out.txt").words == ["</s>", "cat2", "unseen"]
    assert "line 2" in fails("train", planted, "-read-vocab", write("bad.txt", "a 5\nb\n"), "-o", "out.txt")


def test_utf_32(run):
    assert tokens_of(read_corpus(write("text", CLEAN.encode("utf-32")), encoding="utf-32")) == TOKENS


@pytest.mark.parametrize("start", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"SQLite format 3\0", b"PAR1\x15\0\x15"])
def test_other_kinds_of_file_are_quoted(fails, start):
    for line in (fails(*COUNT, write("file", start)), fails("similarity", "file", "word")):
        assert start[1:4].decode() in line and "utf" not in line.lower()
