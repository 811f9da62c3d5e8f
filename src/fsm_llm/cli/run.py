"""`fsm-llm run`"""

from __future__ import annotations

import json
import logging
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from fsm_llm.cli.screen import Screen
from fsm_llm.cli.target import FsmOption, TargetArgument, find_target
from fsm_llm.types import DefinitionError, Record, ToolNotFoundError


def run(
    invocation: typer.Context,
    target: TargetArgument = None,
    fsm: FsmOption = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            "-m",
            metavar="NAME",
            help="Such as openai/gpt-4o-mini or local. By default LLM_MODEL, "
            "else a provider whose key is set, else local.",
        ),
    ] = None,
    api_base: Annotated[
        str | None, typer.Option(metavar="URL", help="The address of the model's server.")
    ] = None,
    tools: Annotated[
        Path | None, typer.Option(metavar="FILE.py", help="The functions that the bot may call.")
    ] = None,
    context: Annotated[
        str | None, typer.Option(metavar="JSON", help="What the bot knows at the start.")
    ] = None,
    temperature: Annotated[
        float | None, typer.Option(min=0, metavar="T", help="By default LLM_TEMPERATURE.")
    ] = None,
    max_tokens: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="The longest answer. By default LLM_MAX_TOKENS."),
    ] = None,
    history_size: Annotated[
        int | None,
        typer.Option("--history-size", "-n", min=0, metavar="N", help="Exchanges to remember."),
    ] = None,
    message_length: Annotated[
        int | None,
        typer.Option(
            "--message-length", "-l", min=1, metavar="N", help="Characters to remember of each."
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON a turn.")] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Show each turn's seconds, calls and tokens.")
    ] = False,
) -> None:
    """Talk to a bot, by typing or by piping in a message a line."""
    # Imported here, so that the other commands start without the runtime's weight.
    from fsm_llm.cli.conversation import converse
    from fsm_llm.cli.toolfile import load_tools
    from fsm_llm.cli.transcript import JsonTranscript, Transcript
    from fsm_llm.formats import inspect_definition
    from fsm_llm.host import load_dotenv
    from fsm_llm.oracles import choose_model
    from fsm_llm.program import Program
    from fsm_llm.tools import by_name

    screen: Screen = invocation.obj
    load_dotenv()
    if verbose:
        logging.getLogger("fsm_llm").setLevel(logging.INFO)
    found, known = find_target(target, fsm), _context(context)
    # Not loaded but inspected, as `Program` logs the warnings.
    report = inspect_definition(found.path)
    if report.definition is None:
        raise DefinitionError(report.errors, report.source)
    wanted = {state.invoke.tool for state in report.definition.states.values() if state.invoke}
    model, reason = choose_model(model, api_base)
    settings: Record = {
        "api_base": api_base,
        "temperature": temperature,
        "max_tokens": max_tokens,
        "max_history_size": history_size,
        "max_message_length": message_length,
    }
    # What a tool prints must not land among the lines of JSON.
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        bot = Program.from_fsm(
            report.definition,
            model=model,
            tools=by_name(found.tools) | (load_tools(tools, wanted) if tools else {}),
            **{name: value for name, value in settings.items() if value is not None},
        )
        try:
            bot.check_tools()
        except ToolNotFoundError as error:
            cure = f"define them in {tools}" if tools else "pass --tools FILE.py"
            raise ToolNotFoundError(f"{error}; {cure}") from error
        if bot.leaves:
            screen.note(f"Model: {model} ({reason or '--model names it'})")
        bot.warm()
        raise typer.Exit(converse(bot, known, (JsonTranscript if as_json else Transcript)(screen)))


def _context(text: str | None) -> Record | None:
    if text is None:
        return None
    advice = """give a JSON object in single quotes, such as '{"name": "Ada"}'"""
    try:
        context = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise typer.BadParameter(f"{error}; {advice}", param_hint="--context") from error
    if not isinstance(context, dict):
        raise typer.BadParameter(advice, param_hint="--context")
    return context
