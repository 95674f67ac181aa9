import pytest
from dash._utils import to_json
from hypothesis import given
from hypothesis import strategies as st

from topolens.dashboard.notes.markdown import markdown


def parts(text):
    return list(markdown(text)._traverse())


def kinds(text):
    return {type(part).__name__ for part in parts(text)} - {"str", "Span"}


def test_ordinary_markdown_is_formatted():
    text = "# Title\n\n*a* `b` [c](/projects)\n\n3. d\n\n> e\n\n```\nf\n```"
    assert kinds(text) == {"P", "Strong", "Em", "Code", "A", "Ol", "Li", "Blockquote", "Pre"}


@pytest.mark.parametrize(
    "text",
    ["<script>alert(1)</script>", "<img src=x>", "[a](javascript:alert(1))", "[a](data:image/png;base64,AA)"],
)
def test_markup_and_active_links_stay_text(text):
    assert kinds(text) == {"P"}


def test_an_image_is_only_linked():
    assert kinds("![a](http://localhost:1/a.png)") == {"P", "A"}


@pytest.mark.parametrize(
    "text", ["*" * 5000 + "a" + "*" * 5000, "> " * 5000 + "a", "- " * 5000 + "a", "[" * 20_000]
)
def test_deep_nesting_can_be_sent_and_keeps_its_text(text):
    assert text[-1] in to_json(markdown(text))


@given(st.text("*_`[]()<>!#-\n a&;\\~1.", max_size=60))
def test_no_text_gives_anything_but_harmless_elements(text):
    assert kinds(text) <= {
        "P",
        "Strong",
        "Em",
        "S",
        "Code",
        "A",
        "Ol",
        "Ul",
        "Li",
        "Blockquote",
        "Pre",
        "Br",
        "Hr",
    }
