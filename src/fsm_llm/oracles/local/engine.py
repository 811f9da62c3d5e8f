"""One llama.cpp server for each model file, shared by everything in this process.

It runs as a child process. There its log stays out of the terminal, a damaged file cannot crash
the application, and Ctrl-C need not wait for a long prompt. The child ends when its parent does.
"""

from __future__ import annotations

import atexit
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from fsm_llm.types import ConfigurationError, Record

# Calls with a schema and calls for text each keep a slot, and with it their prompt's prefix.
SCHEMA_SLOT, TEXT_SLOT = 0, 1
# Room for the prefixes of further prompts that take turns in a slot.
_SPARE_PREFIXES_MIB = 512
_DEFAULT_CONTEXT = 8192

# SmolLM3's own template, less the date, which would spoil the cached prefix at midnight, and less
# its habits of dropping later system messages and of obeying a "/think" in the first. It also
# shows earlier tool calls, which the original leaves out.
_SMOLLM3_TEMPLATE = r"""
{{- "<|im_start|>system\n## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n" -}}
{%- if messages[0].role != "system" -%}
    {{- "You are a helpful AI assistant.\n\n" -}}
{%- endif -%}
{%- if messages[0].role == "system" -%}
    {{- messages[0].content + "\n\n" -}}
{%- endif -%}
{%- if tools -%}
    {{- "### Tools\n\nYou may call one or more functions to assist with the user query.\n" -}}
    {{- "You are provided with function signatures within <tools></tools> XML tags:\n\n" -}}
    {{- "<tools>\n" -}}
    {%- for tool in tools -%}
        {{- (tool | tojson) + "\n" -}}
    {%- endfor -%}
    {{- "</tools>\n\nFor each function call, return a json object with function name and " -}}
    {{- "arguments within <tool_call></tool_call> XML tags:\n<tool_call>\n" -}}
    {{- '{"name": <function-name>, "arguments": <args-json-object>}\n</tool_call>\n\n' -}}
    {{- "<|im_end|>\n" -}}
{%- endif -%}
{%- for message in messages -%}
    {%- if message.role == "assistant" -%}
        {{- "<|im_start|>assistant\n<think>\n\n</think>\n" + (message.content or "") -}}
        {%- for call in message.tool_calls or [] -%}
            {{- "" if loop.first else "\n" -}}
            {{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' -}}
            {{- (call.function.arguments | tojson) + "}\n</tool_call>" -}}
        {%- endfor -%}
        {{- "<|im_end|>\n" -}}
    {%- elif message.role == "tool" -%}
        {{- "<|im_start|>user\n" + message.content + "<|im_end|>\n" -}}
    {%- elif not (loop.first and message.role == "system") -%}
        {{- "<|im_start|>" + message.role + "\n" + message.content + "<|im_end|>\n" -}}
    {%- endif -%}
{%- endfor -%}
{%- if add_generation_prompt -%}
    {{- "<|im_start|>assistant\n<think>\n\n</think>\n" -}}
{%- endif -%}
"""


@dataclass(frozen=True, slots=True)
class Engine:
    process: subprocess.Popen[bytes]
    address: str
    key: str
    # Whether this build of llama.cpp reads llguidance grammars.
    guided: bool

    @property
    def running(self) -> bool:
        return self.process.poll() is None


_engines: dict[Path, Engine] = {}
_starting = threading.Lock()


def engine_for(file: Path) -> Engine:
    with _starting:
        if file in _engines and not _engines[file].running:
            _stop(_engines.pop(file).process)
        if file not in _engines:
            _engines[file] = _start(file)
        return _engines[file]


def _start(file: Path) -> Engine:
    key = secrets.token_urlsafe(24)
    settings = {
        "path": [str(entry) for entry in sys.path],
        "file": str(file),
        "threads": _number("FSM_LLM_THREADS", _default_threads()),
        "params": _params(key, _architecture(file)),
    }
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, str(Path(__file__).with_name("serve.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            # Ctrl-C is for the application, which may well carry on.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            process.stdin.write(json.dumps(settings).encode() + b"\n")
            process.stdin.flush()
            if not (line := process.stdout.readline()):
                status = process.wait()
                log.seek(0)
                raise _load_error(file, log.read().decode(errors="replace"), status)
        except BaseException:
            _stop(process)
            raise
    return Engine(process, key=key, **json.loads(line))


def _params(key: str, architecture: str) -> Record:
    return {
        "hostnames": ["127.0.0.1"],
        "port": 0,
        "api_keys": [key],
        "ui": False,
        "endpoint_slots": False,
        "verbosity": 1,  # errors only
        "n_parallel": 2,
        "n_ctx": 2 * context_size(),
        "cache_ram_mib": _SPARE_PREFIXES_MIB,
        "cache_idle_slots": False,
        # A cancelled call stops between batches.
        "n_batch": 512,
        "chat_template": _SMOLLM3_TEMPLATE.strip() if architecture == "smollm3" else "",
    }


def context_size() -> int:
    return _number("FSM_LLM_CONTEXT", _DEFAULT_CONTEXT)


def _default_threads() -> int:
    """-1 lets llama.cpp count the cores, but it counts those that a container may not use, too."""
    if hasattr(os, "sched_getaffinity"):
        allowed = len(os.sched_getaffinity(0))
        if allowed <= 4 or allowed < (os.cpu_count() or 0):
            return allowed
    return -1


def _number(variable: str, default: int) -> int:
    value = os.environ.get(variable, "").strip()
    if value and not re.fullmatch(r"[1-9][0-9]{0,6}", value):
        raise ConfigurationError(f"{variable} must be a whole number above 0, not {value!r}")
    return int(value or default)


def _architecture(file: Path) -> str:
    """Writers put it first, and reading the whole header takes seconds."""
    try:
        with file.open("rb") as stream:
            head = stream.read(4096)
    except OSError as error:
        raise ConfigurationError(f"cannot read {file}: {error.strerror}") from None
    if not head.startswith(b"GGUF"):
        raise ConfigurationError(f"{file} is damaged or not a GGUF file; delete or replace it")
    value = head.partition(b"general.architecture")[2][4:]
    return value[8 : 8 + int.from_bytes(value[:8], "little")].decode(errors="replace")


def _load_error(file: Path, log: str, status: int) -> ConfigurationError:
    if unknown := re.search(r"unknown model architecture: '.*?'", log):
        return ConfigurationError(
            f"{file} has an unsupported architecture ({unknown[0]}); a newer xllamacpp may run it"
        )
    if status == -9 or re.search("failed to allocate|out of memory|bad_alloc", log):
        return ConfigurationError(
            f"there is too little memory for {file}; lower FSM_LLM_CONTEXT or use a smaller model"
        )
    errors = re.findall(r"^[\d.]+ E (.+)", log, re.MULTILINE)
    if not errors:
        cause = log.strip().rpartition("\n")[2] or f"exit status {status}"
        return ConfigurationError(f"llama.cpp could not start with {file}: {cause}")
    return ConfigurationError(
        f"llama.cpp cannot load {file} ({errors[0].strip()}); "
        "if the file is damaged, delete or replace it"
    )


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()


@atexit.register
def _stop_all() -> None:
    for engine in list(_engines.values()):
        _stop(engine.process)
