"""A row's id or a frame's number, as a request may give it."""

from typing import Annotated

from pydantic import Field

Id = Annotated[int, Field(ge=0, lt=2**62)]
