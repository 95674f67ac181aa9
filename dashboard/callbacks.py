"""Callbacks that know who is asking."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import dash
from dash.exceptions import PreventUpdate
from starlette.concurrency import run_in_threadpool

from topolens.dashboard.guard import signed_in_user
from topolens.dashboard.http import STATUSES, unexpected
from topolens.models.schema import new_id
from topolens.models.team.actor import acting_as

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])
USER_ERRORS = tuple(STATUSES)


def callback(*dependencies: Any, **options: Any) -> Callable[[Function], Function]:
    """Like `dash.callback`, but the function gets an `Actor` first, in a transaction of its own.

    An error rolls back, leaves the outputs as they are and shows as a toast.
    """

    def register(function: Function) -> Function:
        def call(*values: Any, **named: Any) -> Any:
            try:
                with acting_as(signed_in_user.get()) as actor:
                    return function(actor, *values, **named)
            except PreventUpdate:
                raise
            except USER_ERRORS as error:
                notify(str(error), "danger")
            except Exception as error:
                log.exception("A callback failed", extra={"callback": function.__qualname__})
                notify(unexpected(error), "danger")
            return dash.no_update

        # Dash would run a plain function on the event loop, and hold up everyone else.
        async def in_thread(*values: Any, **named: Any) -> Any:
            return await run_in_threadpool(call, *values, **named)

        in_thread.__name__ = function.__name__
        dash.callback(*dependencies, **options)(in_thread)
        return function

    return register


def in_browser(name: str, *dependencies: Any, **options: Any) -> None:
    """Bind `dash_clientside.<namespace>.<function>` from the assets, named as "namespace.function".

    To run when its page appears it needs an Output, even one that it leaves as it is.
    """
    dash.clientside_callback(dash.ClientsideFunction(*name.split(".")), *dependencies, **options)


def clicked() -> Any:
    """The id of the control that was used. Stops the callback if a control merely appeared."""
    if not any(trigger["value"] for trigger in dash.ctx.triggered):
        raise PreventUpdate
    return dash.ctx.triggered_id


def notify(message: str, colour: str = "success") -> None:
    dash.set_props("toast", {"children": message, "color": colour, "is_open": True})


def go_to(path: str | None = None) -> None:
    """Open another page, or load this one again."""
    dash.set_props("redirect", {"data": {"path": path, "once": new_id()}})
