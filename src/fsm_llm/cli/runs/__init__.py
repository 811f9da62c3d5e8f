"""`fsm-llm runs`"""

from collections.abc import Callable

from fsm_llm.cli.runs.change import delete, fork, prune, resume, settle
from fsm_llm.cli.runs.look import export, list_runs, replay, show
from fsm_llm.cli.runs.migrate import migrate

HELP = "Look at stored runs; replay, fork, resume, migrate and remove them."
COMMANDS: dict[str, Callable[..., None]] = {
    "list": list_runs,
    "show": show,
    "replay": replay,
    "fork": fork,
    "resume": resume,
    "settle": settle,
    "migrate": migrate,
    "export": export,
    "delete": delete,
    "prune": prune,
}
