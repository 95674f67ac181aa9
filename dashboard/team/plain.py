"""Pages with one plain form, for visitors who are not signed in and so cannot load Dash."""

from collections.abc import Sequence
from dataclasses import dataclass

from fastapi.responses import HTMLResponse
from jinja2 import Template

from topolens.i18n import language

_PAGE = Template(
    """<!DOCTYPE html>
<html lang="{{ language }}"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ title }} · Topolens</title><link rel="icon" href="/assets/icon.svg">
<script src="/assets/theme.js"></script><link rel="stylesheet" href="/assets/vendor/bootstrap.min.css">
<link rel="stylesheet" href="/assets/base.css"><link rel="stylesheet" href="/assets/team.css"></head>
<body><main class="door"><div class="brand"><img src="/assets/icon.svg" alt="">Topolens</div>
<section class="panel"><h1>{{ title }}</h1>
{% if lead %}<p class="muted">{{ lead }}</p>{% endif %}
{% if error %}<p class="door-error" role="alert">{{ error }}</p>{% endif %}
{% if button %}<form method="post">
{% for field in fields %}<label class="field"><span>{{ field.label }}</span>
<input class="form-control" name="{{ field.name }}" value="{{ field.value }}" required
 type="{{ 'password' if field.name == 'password' else 'text' }}" autocomplete="{{ field.autocomplete }}"
 {% if field.name == 'login' %}autocapitalize="none"{% endif %} {% if loop.first %}autofocus{% endif %}>
</label>{% endfor %}
<button class="btn btn-primary w-100">{{ button }}</button></form>{% endif %}</section>
{% if link %}<p><a href="{{ link[1] }}">{{ link[0] }}</a></p>{% endif %}
{% if footnote %}<p class="muted small">{{ footnote }}</p>{% endif %}
</main></body></html>""",
    autoescape=True,
)


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    autocomplete: str
    value: str = ""


def plain_page(
    title: str,
    lead: str = "",
    *,
    fields: Sequence[Field] = (),
    button: str = "",
    link: tuple[str, str] | None = None,
    footnote: str = "",
    error: str = "",
    status: int = 200,
) -> HTMLResponse:
    """The form posts to the page's own address. `link` is a text and an address."""
    parts = {"fields": fields, "button": button, "link": link, "footnote": footnote, "error": error}
    return HTMLResponse(_PAGE.render(title=title, lead=lead, language=language.get(), **parts), status)
