"""The command line: options in, CSV out. Notes and scores go to standard error."""

import argparse
import io
import os
import runpy
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from pathlib import Path

from ..command_runner import build_recipe
from ..config.flat_recipe import FEATURE_SETTINGS, GENERAL_SETTINGS, READING_SETTINGS, SETTINGS, is_list_setting
from ..config.recipe import Recipe, parse_recipe
from ..config.view import parse_view
from ..models import MODEL_SPECS
from ..utils.errors import Refusal
from ..utils.parallel import use_one_thread
from . import commands, store_commands

_COMMA_LISTS = ("lags", "rolling", "expanding", "calendar", "ewm", "fourier")
_MAX_RECIPE_BYTES = 100_000


def run(arguments: Sequence[str]) -> int:
    use_one_thread()
    if not arguments or arguments[0].startswith(("--server.", "--browser.", "--theme.")):
        return _start_app(arguments)
    options = _build_parser().parse_args(_attach_negative_values(arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        options.run(options)
        sys.stdout.flush()
    except Refusal as refusal:
        commands.print_message(commands.format_refusal(refusal))
        return 2
    except BrokenPipeError:
        # The reader, such as `head`, closed the pipe. Without this, Python would raise again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        commands.print_message(
            f"Cannot {f'open {error.filename}' if error.filename else 'go on'}: {error.strerror or error}."
        )
        return 2
    except (MemoryError, BrokenExecutor) as error:
        commands.print_message(
            "There is not enough memory for this job." if isinstance(error, MemoryError) else str(error)
        )
        return 1
    return 0


def _start_app(arguments: Sequence[str]) -> int:
    sys.argv = ["streamlit", "run", str(Path(__file__).parents[2] / "app.py"), *arguments]
    runpy.run_module("streamlit", run_name="__main__")
    return 0


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "hindcast",
        description="See how wrong a forecast would have been. With no command, start the app; "
        "Streamlit's options, such as --server.port 8600, are passed on.",
    )
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")
    for handler in (commands.read, commands.backtest, commands.forecast):
        command = subcommands.add_parser(handler.__name__, help=handler.__doc__, description=handler.__doc__)
        command.set_defaults(run=partial(_run_with_recipe, handler), forecasts=[], focus=None)
        command.add_argument("file", type=Path, metavar="FILE")
        command.add_argument("--recipe", type=Path, metavar="FILE", help="a saved recipe; other options override it")
        _add_settings(command, "reading", READING_SETTINGS)
        if handler is not commands.read:
            _add_settings(
                command,
                "backtest",
                (name for name in GENERAL_SETTINGS if name not in ("future", "choices", "changes")),
            )
            _add_settings(command, "features (once any is given, only those named are used)", FEATURE_SETTINGS)
            description = "write MODEL-lo-L and MODEL-hi-L, in place of 80 and 95; repeatable"
            command.add_argument("--level", action="append", metavar="L", help=description)
            description = "add a quantile, such as 0.9 for MODEL-q-90; repeatable"
            command.add_argument("--quantile", action="append", metavar="Q", help=description)
            command.add_argument("--report", type=Path, metavar="FILE.html", help="also write the report")
            command.add_argument(
                "--jobs",
                type=int,
                choices=range(1, 257),
                metavar="N",
                help="worker processes (default: every core, if that pays)",
            )
            command.add_argument("--scheduler", metavar="ADDRESS", help="with --by, run on this Dask cluster")
        if handler is commands.backtest:
            description = "also judge this table of forecasts, at its own origins; repeatable"
            command.add_argument("--forecasts", type=Path, action="append", metavar="FILE", help=description)
            command.add_argument("--intervals", action="store_true", help="add each model's 80%% and 95%% ranges")
    for store_handler in (store_commands.backup, store_commands.restore):
        summary = store_handler.__doc__
        command = subcommands.add_parser(store_handler.__name__, help=summary, description=summary)
        command.set_defaults(run=store_handler)
        command.add_argument("file", type=Path, metavar="FILE")
        command.add_argument("--skip-damaged", action="store_true", help="copy the other reports if some are damaged")
    return parser


def _run_with_recipe(handler: Callable[[argparse.Namespace, Recipe], None], options: argparse.Namespace) -> None:
    handler(options, _load_recipe(options))


def _add_settings(command: argparse.ArgumentParser, title: str, names: Iterable[str]) -> None:
    group = command.add_argument_group(title, argument_default=argparse.SUPPRESS)
    for name in names:
        flag, description = f"--{name.replace('_', '-')}", (SETTINGS[name].description or "").replace("%", "%%")
        if name == "models":
            examples = (f"{key}[:{spec.example}]" if spec.example else key for key, spec in MODEL_SPECS.items())
            description = ", ".join([*examples, "column:NAME"])
            group.add_argument("--model", dest=name, action="append", metavar="NAME", help=description)
        elif name == "where":
            group.add_argument(flag, action="append", type=_parse_filter, metavar="COL=VALUE", help=description)
        elif name in _COMMA_LISTS:
            group.add_argument(
                flag, action="extend", type=lambda text: text.replace(",", " ").split(), help=description
            )
        elif SETTINGS[name].annotation is bool:
            group.add_argument(flag, action="store_true", help=description)
        else:
            group.add_argument(flag, action="append" if is_list_setting(name) else "store", help=description)


def _parse_filter(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"'{text}' should be COL=VALUE")
    return column, value


def _attach_negative_values(arguments: Sequence[str]) -> list[str]:
    """Join `--missing -999,9` with `=`, as argparse would parse the value as an option."""
    merged: list[str] = []
    for argument in arguments:
        if merged[-1:] == ["--missing"]:
            merged[-1] += f"={argument}"
        else:
            merged.append(argument)
    return merged


def _load_recipe(options: argparse.Namespace) -> Recipe:
    saved = None
    if options.recipe:
        with options.recipe.open("rb") as file:
            saved = parse_recipe(stored := file.read(_MAX_RECIPE_BYTES))
        options.focus = parse_view(stored).focus
    return build_recipe(
        {name: value for name, value in vars(options).items() if name in SETTINGS}, saved, bool(options.forecasts)
    )
