"""What the models of a definition share."""

from pydantic import BaseModel, ConfigDict


class Part(BaseModel):
    model_config = ConfigDict(
        extra="allow", frozen=True, use_attribute_docstrings=True, defer_build=True
    )
