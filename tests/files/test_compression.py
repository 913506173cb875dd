"""Every byte of a compressed file is accounted for."""

import bz2
import contextlib
import gzip
import io
import lzma
from importlib import import_module

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

import w2v
from w2v.files import compression
from w2v.files.reading import read_blocks

PARTS = [b"first stream\n" * 9, b"second stream\n" * 9, b"third stream\n" * 9]
SUFFIXES = [".gz", ".bz2", ".xz", ".zst"]


def packed(data, suffix):
    stream = io.BytesIO()
    with compression.compressing(stream, suffix) as packer:
        packer.write(data)
    return stream.getvalue()


def read(path):
    return b"".join(read_blocks(path))


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(parts=st.lists(st.binary(max_size=9).map(b"x".__add__) | st.just(b""), min_size=1), block=st.integers(1, 99))
def test_several_streams_read_as_one(monkeypatch, suffix, parts, block):
    monkeypatch.setattr("w2v.files.reading.BLOCK", block)
    assert read(write("file", b"".join(packed(part, suffix) for part in parts))) == b"".join(parts)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_changed_byte_and_no_cut_inside_a_stream_goes_unnoticed(suffix):
    streams = [packed(part, suffix) for part in PARTS]
    whole, ends = b"".join(streams), {len(streams[0]), len(streams[0] + streams[1])}
    for place in range(len(whole)):
        with contextlib.suppress(w2v.W2VError):  # some bytes, such as gzip's date, do not matter
            changed = whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]
            assert read(write("f" + suffix, changed)) == b"".join(PARTS)
        if place not in ends:
            with pytest.raises(w2v.W2VError):
                read(write("f" + suffix, whole[:place]))
    with pytest.raises(w2v.W2VError):
        read(write("f" + suffix, whole + b"trailing text\n"))


def test_xz_stream_padding():
    assert read(write("f.xz", b"".join(lzma.compress(part) + bytes(8) for part in PARTS))) == b"".join(PARTS)


def test_zstd_with_the_longest_window():
    zstd = import_module(compression._ZSTD)
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    assert read(write("f.zst", packer.compress(PARTS[0]) + packer.flush())) == PARTS[0]


def test_urls_and_pipes_are_read_as_files_are(run, fails, web):
    web.files |= {"/bare": gzip.compress(PARTS[0]), "/encoded": gzip.compress(PARTS[0])}
    web.files["/encoded.gz"] = gzip.compress(web.files["/bare"])
    assert [read(web.url + path) for path in web.files] == [PARTS[0]] * 3
    web.files["/c"] = damaged = bz2.compress(PARTS[0]) + b"X" + bz2.compress(PARTS[1])[1:]
    assert "/c: cannot read" in fails("train", web.url + "/c", "--save-vocab", "-")
    assert "standard input: cannot read" in fails("train", "-", "--save-vocab", "-", stdin=damaged)
