"""From a description in plain words to a definition that validates."""

from fsm_llm.stdlib.builder.agent import MetaBuilderAgent, MetaBuilderResult
from fsm_llm.stdlib.builder.machine import builder_machine

__all__ = ["MetaBuilderAgent", "MetaBuilderResult", "builder_machine"]
