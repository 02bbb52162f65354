"""Errors whose text is meant for the user."""


class UserError(Exception):
    """A refusal or failure. The message gives the cause and what to do, and never an identifier."""


class NoEarError(UserError):
    """The scan was read, but no ear was found in it."""


class Cancelled(Exception):
    """The caller asked for the work to stop."""
