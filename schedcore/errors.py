"""The error that commands report as one message and exit code 2."""

from schedcore.terminal import printable_lines


class InputError(Exception):
    """Bad input or set-up. The message names the place and the cause, and is fit for a user."""

    def __str__(self) -> str:
        return printable_lines(super().__str__())
