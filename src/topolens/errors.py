"""Errors whose message is written for the user."""


class InputError(ValueError):
    """The input cannot be used; the message names the cause."""


class NotFoundError(LookupError):
    """The thing does not exist, or the user may not know that it does."""


class ForbiddenError(Exception):
    """The user can see the thing but may not do this to it."""


class ConflictError(Exception):
    """Someone else changed the thing first."""
