"""Readers that turn files, old versions included, into definitions, with located errors."""

from fsm_llm.formats.load import Report, Source, inspect_definition, load_definition
from fsm_llm.formats.schema import json_schema

__all__ = ["Report", "Source", "inspect_definition", "json_schema", "load_definition"]
