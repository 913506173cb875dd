"""JSON, CSV, TSV and Parquet; and logs of events in them."""

import contextlib
import csv
import gzip
import io
import json
import os
import zipfile
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import read_corpus, tokens_of, write

import w2v
from w2v.corpus.sources.files import FileSource
from w2v.settings import TextSettings

COUNT = ("train", "--min-count", "1", "--save-vocab", "-")
TEXTS = st.lists(st.text('ab é,;"\\\t\n{', max_size=9), min_size=1, max_size=5)


def as_csv(rows, **dialect):
    csv.writer(stream := io.StringIO(), **dialect).writerows(rows)
    return stream.getvalue()


def saved(name, records):
    """Write dictionaries in the form that the name suggests."""
    rows = [list(records[0]), *(record.values() for record in records)]
    if name.endswith(".parquet"):
        duckdb.from_df(pd.DataFrame(records)).write_parquet(name)
        return name
    content = {
        "r.jsonl": lambda: "".join(json.dumps(record) + "\r\n" for record in records),
        "r.JSON": lambda: json.dumps(records, indent=1),
        "r.csv": lambda: as_csv(rows),
        "r.tsv": lambda: as_csv(rows, delimiter="\t"),
        "excel.csv": lambda: "\ufeff" + as_csv(rows, delimiter=";"),
        "wide.csv": lambda: ("sep=,\r\n" + as_csv(rows)).encode("utf-16"),
        "r.csv.gz": lambda: gzip.compress(as_csv(rows).encode()),
    }[name]()
    return write(name, content)


NAMES = ["r.jsonl", "r.JSON", "r.csv", "r.tsv", "excel.csv", "wide.csv", "r.csv.gz"]


def sentences(path, **options):
    return [
        line.split("|")[1:-1] for line in ("|" + "|".join(tokens_of(read_corpus(path, **options)))).split("</s>")[:-1]
    ]


@pytest.mark.parametrize("name", NAMES)
@given(texts=TEXTS)
def test_a_records_text_gives_the_words_of_a_plain_file(monkeypatch, name, texts):
    monkeypatch.setattr("w2v.files.reading.BLOCK", 7)
    texts = ["start", *(text.removesuffix("\n") + "." for text in texts)]
    path = saved(name, [{"id": number, "body": text} for number, text in enumerate(texts)])
    assert sentences(path, field="body") == sentences(write("plain", "\n".join(texts))) == sentences(path, field=2)


@pytest.mark.parametrize("name", ["r.jsonl", "r.JSON", "r.parquet"])
def test_nested_fields_lists_and_gaps(run, name):
    records = [{"a": {"b": "x y"}, "items": ["ice cream", "7"]}, {"a": None, "items": None}]
    path = saved(name, records)
    assert sentences(path, field="a.b") == [["x", "y"], []]
    assert sentences(path, field="items") == [["ice cream", "7"], []]
    assert "1 record had an empty field" in run(*COUNT, path, "--field", "items").err


@pytest.mark.parametrize("name", [*NAMES, "r.parquet"])
def test_without_a_field(run, fails, name):
    assert "--group-by; its fields are 1 ('id'), 2 ('body')" in fails(*COUNT, saved(name, [{"id": 1, "body": "a"}]))
    for record in ({"id": 1, "Text": "a"}, {"body": "a"}):
        assert run(*COUNT, saved(name, [record])).out == "</s> 1\na 1\n"


def test_a_plain_name_is_text_unless_an_option_says_otherwise(fails):
    numbered = write("numbered.txt", '1\t"Go" he said\n2\tno\n')
    assert sentences(numbered, field=2) == [['"Go"', "he", "said"], ["no"]]
    assert sentences(numbered)[1] == ["2", "no"]
    assert "this is JSON; name the text with --field" in fails(*COUNT, write("dump", '{"a": "b c"}\n'))
    assert sentences("dump", field="a") == sentences("dump", input_format="jsonl") == [["b", "c"]]


def test_records_serve_phrase_and_rnnlm(run):
    saved("r.csv", [{"id": number, "body": "a b c"} for number in range(30)])
    assert run("phrase", "r.csv", "--field", "body", "-o", "-").out == " a b c\n" * 30
    run("rnnlm", "train", "r.csv", "--field", "body", "-o", "m", "--hidden", 3, "--iter", 1)
    assert len(run("rnnlm", "score", "m", "r.csv", "--field", "body").rows) == 30


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.jsonl", '{"text": "a"}\n\n{"text": "b\n', "line 3"),
        ("r.jsonl", '{"text": "a"}\n{"text": true}\n', "line 2: expected text"),
        ("r.jsonl", '{"text": "a"}\n' + "[" * 10**5, "line 2: a broken record: it is nested deeper"),
        ("r.json", '[{"text": "a"},\n{"text": }]', "line 2"),
        ("r.json", '[{"text": "a"},\n{"text": "b"}', "line 2"),
        ("r.csv", 'id,text\n1,"a\nb"\n2,c,d\n', "line 4: 3 cells"),
        ("r.csv", 'id,text\n1,a\n2,"b\n3,c\n', "line 3: a broken record"),
        ("r.parquet", "PAR1 and no more", "cannot read"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_record_is_an_error_with_its_line(fails, name, content, message):
    assert f"{name}: {message}" in fails(*COUNT, write(name, content))


@pytest.mark.parametrize("name", ["r.jsonl", "r.JSON", "r.csv"])
def test_a_record_past_the_limit(monkeypatch, fails, name):
    for module in ("delimited", "json_records"):
        monkeypatch.setattr(f"w2v.corpus.sources.{module}.MAX_RECORD", 1 << 20)
    assert sentences(saved(name, [{"text": "a " * 400_000}])) == [["a"] * 400_000]
    assert "longer than the limit" in fails(*COUNT, saved(name, [{"text": "a " * 2_000_000}]))


@pytest.mark.parametrize("name", ["r.jsonl", "r.JSON", "r.csv"])
@given(place=st.integers(0, 60), new=st.binary(max_size=3) | st.sampled_from([b'"', b"[", b",", b"\n"]))
@pytest.mark.filterwarnings("ignore::w2v.W2VWarning")
def test_changed_records_are_read_or_get_our_error(name, place, new):
    content = Path(saved(name, [{"id": 1, "text": "a b"}, {"id": 2, "text": "c"}])).read_bytes()
    with contextlib.suppress(w2v.W2VError):
        assert tokens_of(read_corpus(write(name, content[:place] + new + content[place + 1 :])))[-1] == "</s>"


def log(times, name="r.csv"):
    events = [("u2", "007"), ("u1", 'Ice "cream", big'), ("u2", "b"), ("u2", "c"), (None, "lost"), ("u1", None)]
    records = [
        {"user": user, "item": item, "time": time} for (user, item), time in zip(events, times * 2, strict=False)
    ]
    return saved(name, records)


EVENTS = {"field": "item", "group_by": "user", "order_by": "time"}
IN_ORDER = [["b", "007", "c"], ['Ice "cream", big']]


@pytest.mark.parametrize("name", [*NAMES, "r.parquet"])
def test_a_log_gives_each_groups_items_in_order_with_ties_as_in_the_file(name):
    path = log([10, 5, 9], name)
    assert sentences(path, **EVENTS) == IN_ORDER
    assert sentences(path, field="item", group_by="user")[0] == ["007", "b", "c"]


@pytest.mark.parametrize(
    ("late", "early"),
    [
        ("1.4", "1.2"),
        ("1700000000000000002", "1700000000000000001"),
        ("2024-01-01T09:00:00Z", "2024-01-01 10:00:00+02:00"),
        ("1/2/2024 9:00", "12/31/2023 10:00"),
        ("02/01/2024", "31/12/2023"),
        ("02.01.2024", "03.12.2023"),
        ("1 Feb 2024", "2 Jan 2024"),
    ],
)
def test_times_order_as_times(late, early):
    assert sentences(log([late, early, early]), **EVENTS) == IN_ORDER


@pytest.mark.parametrize(
    ("times", "message"),
    [(["01/02/2024", "03/04/2024", "05/05/2024"], "day or its month first"), (["1", "2", "soon"], "'soon'")],
)
def test_times_that_cannot_be_ordered(times, message):
    with pytest.raises(w2v.W2VError, match=message):
        sentences(log(times), **EVENTS)


def test_whole_numbers_with_gaps_stay_whole():
    path = saved("r.parquet", [{"user": 1, "item": item} for item in (7, None, 8)])
    assert sentences(path, field="item", group_by="user") == [["7", "8"]]


def test_a_log_that_was_appended_to_by_hand_and_an_empty_one():
    write("logs/a.csv", "user,time,item\r\nann,2,b\r\n   \nann,1,a\n")
    write("logs/b.csv", "")
    assert sentences("logs", **EVENTS) == [["a", "b"]]
    write("logs/b.csv", "user,time,item\nann,3,c\nann,4\n")
    with pytest.raises(w2v.W2VError, match=r"b\.csv: line 3: 2 cells"):
        sentences("logs", **EVENTS)


def test_a_real_log_agrees_with_pandas(shared):
    frame = pd.read_csv(path := shared / "corpora/retail.csv.xz", dtype=str).dropna(subset="CustomerID")
    expected = [
        list(own.sort_values("InvoiceDate", kind="stable").StockCode)
        for _, own in frame.groupby("CustomerID", sort=False)
    ]
    assert sentences(path, field="StockCode", group_by="CustomerID", order_by="InvoiceDate") == expected


@pytest.mark.filterwarnings("ignore::w2v.W2VWarning")
@pytest.mark.parametrize("corpus", [w2v.Text(["cut \ud83d"]), [["cut", "\ud83d"]]], ids=["text", "tokens"])
def test_half_an_emoji_in_memory_is_stray_bytes(corpus):
    assert len(w2v.count(corpus, min_count=1)) == 3


def test_a_packed_zip_is_copied_to_the_temporary_folder():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.txt", "a b\n")
    os.mkdir("chosen")
    source = FileSource(write("a.zip.gz", gzip.compress(Path("a.zip").read_bytes())))
    contents = source.contents(TextSettings(temp_dir="chosen"))
    assert next(contents).name.endswith("a.txt") and len(os.listdir("chosen")) == 1
