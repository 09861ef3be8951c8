"""Which of a file's poses are meant, and how they are to be read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    """Each field but `role` is the option --ROLE-FIELD. One that is None is told from the file."""

    topic: str | None = None
    frame: str | None = None
    """The TF frame, or Motive's rigid body."""
    world: str | None = None
    """The TF frame in which `frame` is wanted."""
    columns: str | None = None
    """The names of a table's columns, between commas, in place of its header."""
    up: str | None = None
    """The vertical axis: y or z."""
    role: str = "reference"

    def option(self, field: str) -> str:
        return f"--{self.role}-{field}"
