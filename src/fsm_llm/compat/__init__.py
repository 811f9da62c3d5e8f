"""The earlier packages' entry points, as thin layers over `Program`.

`import fsm_llm` loads `paths`, and so this file: it must import nothing.
"""
