"""`w2v questions`."""

from typing import Any

import click

from w2v import api
from w2v.cli.options import PATH, all_declared, output_option, quiet_option
from w2v.cli.parsing import Command, given
from w2v.settings import QuestionsSettings


@click.command(cls=Command)
@click.argument("tagged", nargs=-1, required=True, type=PATH)
@output_option(QuestionsSettings)
@all_declared(QuestionsSettings)
@quiet_option
def questions(tagged: tuple[str, ...], quiet: bool, **options: Any) -> None:
    """Build syntactic analogies from tagged English text.

    TAGGED has Penn Treebank tags, as word/TAG or a word and its tag on each line, or is CoNLL-U. The
    set has up to 1,000 questions for each of 8 pairings of adjective, noun and verb forms.

    \b
      w2v questions tagged.tsv -o syntax.txt
    """
    from w2v.cli.printing import say

    sections = api.questions(tagged, **given(options))
    if not quiet:
        say(f"Wrote {sum(map(len, sections.values())):,} questions")
