"""The package's exceptions. A value of the wrong type raises Python's own TypeError."""

from __future__ import annotations

from ._placements import Refusal

__all__ = ["DriverError", "Error", "FileError", "InputWarning", "InvalidInput", "Refused"]


class Error(Exception):
    """The base of all that the library raises."""

    def __str__(self) -> str:
        return str(self.args[0]) if self.args else ""


class InvalidInput(Error, ValueError):
    """An argument makes no sense. Nothing has changed."""


class FileError(InvalidInput):
    """A file cannot be read, understood or written. `line` and `column` count from 1, or are 0."""

    def __init__(self, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(message, line, column)
        self.line = line
        self.column = column


class Refused(Error):
    """A change does not fit, for the reasons in `refusal`. Nothing has changed."""

    def __init__(self, message: str, refusal: Refusal) -> None:
        super().__init__(message, refusal)
        self.refusal = refusal


class DriverError(Error):
    """A GPU driver is installed, and does not work."""


class InputWarning(UserWarning):
    """The input is valid, but probably not what was meant."""
