"""The engine's process: llama.cpp's server, for as long as its parent holds our input open.

It reads one line of settings, and answers with one line: the address that it listens on.
"""

import json
import os
import sys


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    sys.path[:] = settings["path"]
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever llama.cpp prints belongs in the log
    # Threads that spin while they wait make a busy machine many times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")

    import xllamacpp  # type: ignore[import-untyped]

    params = xllamacpp.CommonParams()
    params.model.path = settings["file"]
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    for name, value in settings["params"].items():
        setattr(params, name, value)
    server = xllamacpp.Server(params)
    guided = xllamacpp.json_schema_to_grammar({"type": "null"}).startswith("%llguidance")
    print(json.dumps({"address": server.listening_address, "guided": guided}), file=answer)
    answer.flush()
    sys.stdin.read()
    os._exit(0)  # an orderly end would first finish the prompt in hand


if __name__ == "__main__":
    main()
