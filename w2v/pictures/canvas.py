"""A picture's style, fonts and file."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from io import BytesIO
from typing import TYPE_CHECKING, Any
from unicodedata import category
from unicodedata import name as unicode_name

from w2v.errors import UsageError, missing_extra, warn
from w2v.files.paths import StrPath, shown, suffixes
from w2v.files.writing import check_outputs, write_output

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FONT = "DejaVu Sans"  # which comes with matplotlib
COLORS = ("#2166ac", "#e08214", "#4d9221", "#c51b7d", "#7f7f7f", "#8073ac")
_STYLE: Any = {
    "text.parse_math": False,  # a word with $ in it stays a word
    "svg.fonttype": "none",
    "svg.hashsalt": "w2v",
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def check_picture(path: StrPath | None, inputs: Sequence[StrPath]) -> None:
    """Fail before the work if a picture cannot be drawn or written."""
    if path is not None and suffixes(path)[0] not in (".png", ".svg"):
        raise UsageError(f"{shown(path, '-')}: a picture's name must end in .png or .svg")
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise missing_extra("drawing", "plot") from None
    check_outputs([path], inputs)


def _fonts_for(text: str) -> tuple[list[str], list[str]]:
    """Find installed fonts that have a text's characters, and give them with the characters that none has."""
    from matplotlib.font_manager import findfont, findSystemFonts, fontManager, get_font

    families, missing = (
        [FONT],
        {c for c in text if c.isprintable() and not get_font(findfont(FONT)).get_char_index(ord(c))},
    )
    for path in sorted(findSystemFonts(), key=lambda path: ("Regular" not in path, path)) if missing else []:
        with suppress(RuntimeError, OSError, NotImplementedError):  # a font that is damaged, or only has bitmaps
            font = get_font(path)
            if found := {character for character in missing if font.get_char_index(ord(character))}:
                fontManager.addfont(path)  # whose list may be older than the font
                families.append(font.family_name)
                missing -= found
    return families, sorted(missing)


def _font_with(character: str) -> str:
    """Name the Noto font that should have a character."""
    script = unicode_name(character, "").partition(" ")[0]
    if script in ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH"):
        return "Noto Sans CJK"
    return f"Noto Sans {script.title()}" if character.isalpha() or category(character)[0] == "M" else "Noto Emoji"


@contextmanager
def picture(path: StrPath | BytesIO, width: float, height: float, labels: Sequence[str] = ()) -> Iterator["Axes"]:
    """Give axes to draw on, with fonts for the `labels`, and then write the picture.

    An SVG keeps its text as text. A buffer gets a PNG.
    """
    from matplotlib import rc_context
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    form = "png" if isinstance(path, BytesIO) else suffixes(path)[0][1:]
    families, missing = _fonts_for("".join(labels))
    if missing and form == "png":
        fonts = " and ".join(dict.fromkeys(map(_font_with, missing)))
        warn(f"no installed font has {''.join(missing[:5])!r}, so boxes are drawn; install {fonts}, or write an .svg")
    with rc_context(_STYLE | {"font.family": [*families, "sans-serif"]}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure((width, height), dpi=130)
        FigureCanvasAgg(figure)
        yield figure.subplots()
        with nullcontext(path) if isinstance(path, BytesIO) else write_output(path) as output:
            figure.savefig(output, format=form, bbox_inches="tight", metadata={"Date": None})
