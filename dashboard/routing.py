"""The table of pages. Links are plain links: each page loads afresh, so no state leaks between pages."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from starlette.routing import compile_path

from topolens.errors import NotFoundError
from topolens.i18n import _

Layout = Callable[..., Any]


@dataclass(frozen=True)
class Page:
    path: str
    pattern: re.Pattern[str]
    title: str
    layout: Layout
    tab: int | None
    wide: bool


PAGES: list[Page] = []


def page(path: str, title: str, tab: int | None = None, wide: bool = False) -> Callable[[Layout], Layout]:
    """Register `layout(actor, query, **path_parameters)`.

    `title` is marked with N_. `tab` is the page's place among the project's tabs, and `wide` gives it the
    whole window. A `{project_id}` in the path is checked first, and the layout gets `project` in its stead.
    """

    def register(layout: Layout) -> Layout:
        PAGES.append(Page(path, compile_path(path)[0], title, layout, tab, wide))
        return layout

    return register


def resolve(path: str) -> tuple[Page, dict[str, Any]]:
    for each in PAGES:
        if match := each.pattern.match(path.rstrip("/") or "/"):
            return each, match.groupdict()
    raise NotFoundError(_("There is no page at this address."))
