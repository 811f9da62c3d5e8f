"""Models. Importing this loads no provider library, and `connect` opens nothing until asked."""

from fsm_llm.oracles.routes import choose_model, connect, warm

__all__ = ["choose_model", "connect", "warm"]
