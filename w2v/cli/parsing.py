"""Click commands that take the C tool's one-dash flags safely."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import click
from click.core import ParameterSource

SWITCH = "[0|1]"  # the metavar of a C flag that, with two dashes, may go without its 1


def _nearest(name: str, names: Iterable[str]) -> str:
    """Suggest the nearest name, spelt with as many dashes as the user typed where there is a choice."""
    from difflib import get_close_matches

    one_dash = not name.startswith("--")
    spellings = {known.lstrip("-"): known for known in sorted(names, key=lambda n: n.startswith("--") != one_dash)}
    bare = name.lstrip("-").replace("_", "-")
    matches = get_close_matches(bare, spellings, 1) or [known for known in spellings if known.startswith(bare)][:1]
    return f"; did you mean {spellings[matches[0]]}?" if matches else ""


class Command(click.Command):
    """Checks each option against whole names first, since Click would read `-out x` as `-o ut x`.

    `sections` gives headings for the help, each with the names of its options. The rest come last.
    """

    def __init__(
        self, *args: Any, takes_words: bool = False, sections: Mapping[str, str] = {}, **settings: Any
    ) -> None:
        super().__init__(*args, **settings)
        self.no_args_is_help = True
        self._takes_words, self._sections = takes_words, sections

    def _options(self, ctx: click.Context) -> list[click.Option]:
        return [param for param in self.get_params(ctx) if isinstance(param, click.Option)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {option.name: row for option in self._options(ctx) if (row := option.get_help_record(ctx))}
        for heading, names in self._sections.items():
            with formatter.section(heading):
                formatter.write_dl([rows.pop(name) for name in names.split()])
        with formatter.section("Other options" if self._sections else "Options"):
            formatter.write_dl(list(rows.values()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if ctx.resilient_parsing else self._checked(ctx, args))

    def _checked(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {name: option for option in self._options(ctx) for name in option.opts + option.secondary_opts}
        rest, checked = args[::-1], []
        seen: dict[str | None, tuple[str, str]] = {}
        while rest and rest[-1] != "--":
            checked.append(argument := rest.pop())
            if not argument.startswith("-") or argument == "-":
                continue
            name, equals, value = argument.partition("=")
            if re.fullmatch(r"-n\d+", name):
                name, equals, value = "-n", "=", name[2:]
            if name not in options:
                hint = " (a word that starts with - goes after --)" if self._takes_words else ""
                raise click.UsageError(f"no such option {name}{_nearest(name, options)}{hint}")
            option = options[name]
            if not option.is_flag and not equals:
                is_switch = option.metavar == SWITCH and name.startswith("--") and rest[-1:] not in (["0"], ["1"])
                if not (is_switch or rest):
                    raise click.UsageError(f"{name} needs a value")
                checked.append(value := "1" if is_switch else rest.pop())
            if not option.multiple and seen.setdefault(option.name, (name, value))[1] != value:
                raise click.UsageError("{} {} and {} {} disagree".format(*seen[option.name], name, value))
        return checked + rest[::-1]


class Group(click.Group):
    """Makes its subcommands with `Command`, and suggests one for a misspelt name."""

    command_class = Command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] == "help" and not ctx.resilient_parsing:
            raise click.UsageError(f"try `{' '.join([ctx.command_path, *args[1:]])} --help`")
        if not ctx.resilient_parsing and not args[0].startswith("-") and self.get_command(ctx, args[0]) is None:
            raise click.UsageError(f"no such command {args[0]}{_nearest(args[0], self.list_commands(ctx))}")
        return super().resolve_command(ctx, args)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Keep the options that the user typed, so that the library's defaults and presets fill in the rest."""
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in options.items() if source(name) is not ParameterSource.DEFAULT}


def agreed(*spellings: tuple[str, Any]) -> Any:
    """Give the value of an option that has several spellings, or None if none was used."""
    used = [(name, value) for name, value in spellings if value is not None]
    for name, value in used[1:]:
        if value != used[0][1]:
            raise click.UsageError(f"{used[0][0]} and {name} disagree")
    return used[0][1] if used else None
