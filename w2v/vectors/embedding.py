"""`w2v embed`: the lines of a corpus as vectors, in memory or in a file."""

import os
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from w2v.arrays import Floats
from w2v.corpus.sources.iterables import Text
from w2v.corpus.sources.listing import Listing
from w2v.errors import UsageError
from w2v.files.paths import StrPath, check_suffix, is_path, suffixes
from w2v.files.reading import read_span
from w2v.files.scratch import scratch_file
from w2v.files.writing import can_seek, check_outputs, write_output
from w2v.formats.npy import write_header
from w2v.formats.rows import write_rows
from w2v.settings import EmbedSettings
from w2v.vectors.loading import as_vectors
from w2v.vectors.sentences import TextCounts
from w2v.vectors.vectors import Vectors


def embedded(vectors: Vectors, corpus: Listing, settings: EmbedSettings, *, promptly: bool = False) -> Iterator[Floats]:
    """Yield the lines' vectors, several at a time. If `promptly`, a pipe's lines are answered as they arrive."""
    settings = vectors.embedder.as_trained(settings)
    tally, (first, *others) = TextCounts(), corpus.sources
    is_plain_pipe = corpus.files and first.needs_caller and not (others or settings.paragraphs or settings.field)
    if promptly and is_plain_pipe and not settings.input_format:
        for lines in first.lines(settings):
            yield from vectors.embedder.lines([Text(lines)], settings, tally)
    else:
        yield from vectors.embedder.lines(corpus.sources, settings, tally)
    tally.report(corpus.name, settings)


def _fill_array(parts: Iterable[Floats], size: int, file: IO[bytes]) -> int:
    """Write a .npy, and give its length. NumPy's header leaves room for the number of rows, which is known last."""
    write_header(file, (0, size), np.dtype(np.float32))
    n_rows = sum(file.write(part.data) for part in parts if len(part)) // (4 * size)
    length = file.seek(0, os.SEEK_CUR)
    file.seek(0)
    write_header(file, (n_rows, size), np.dtype(np.float32))
    file.flush()
    return length


def _write_array(parts: Iterable[Floats], size: int, path: StrPath, temp_dir: StrPath | None) -> None:
    if can_seek(path):
        with write_output(path) as output:
            _fill_array(parts, size, output)
        return
    with scratch_file(temp_dir) as (name, spool):
        length = _fill_array(parts, size, spool)
        with write_output(path) as output:
            output.writelines(read_span(name, 0, length))


def _write_text(parts: Iterable[Floats], path: StrPath) -> None:
    with write_output(path) as output:
        for part in parts:
            write_rows(output, [""] * len(part), part, separator="\t")
            output.flush()


def opened(source: Vectors | StrPath, corpus: Listing) -> Vectors:
    """Load the model that a corpus is to be embedded with."""
    if source == "-" and "-" in corpus.files:
        raise UsageError("the model and the text cannot both come from standard input")
    return as_vectors(source)


def embed(source: Vectors | StrPath, corpus: Listing, settings: EmbedSettings) -> Floats | None:
    """Give the lines' vectors, or write them."""
    if output := settings.output:
        check_suffix(output, "a NumPy array or tab-separated rows", ".npy", ".tsv")
        check_outputs([output], [*corpus.inputs, *filter(is_path, [source])])
    vectors = opened(source, corpus)
    parts = embedded(vectors, corpus, settings, promptly=output == "-")
    if not output:
        return vectors.embedder.joined(parts)
    if suffixes(output)[0] == ".npy":
        _write_array(parts, vectors.size, output, settings.temp_dir)
    else:
        _write_text(parts, output)
    return None
