"""The error that commands report as one message and exit code 2."""


class InputError(Exception):
    """Bad input or set-up. The message names the place and the cause, and is fit for a user."""
