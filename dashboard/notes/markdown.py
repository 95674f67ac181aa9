"""Markdown as Dash components. No HTML is ever passed on, and no image is loaded."""

from typing import Any

from dash import html
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_PARSER = MarkdownIt("js-default", {"breaks": True, "maxNesting": 20}).disable(["image", "table"])
_TAGS = {
    "p": html.P,
    "em": html.Em,
    "strong": html.Strong,
    "s": html.S,
    "ul": html.Ul,
    "li": html.Li,
    "blockquote": html.Blockquote,
}
MAX_DEPTH = 30  # emphasis can nest without end


def _component(node: SyntaxTreeNode) -> Any:
    if node.type == "text":
        return node.content
    if node.type in ("softbreak", "hardbreak", "hr"):
        return html.Hr() if node.type == "hr" else html.Br()
    if node.tag == "code":
        return html.Code(node.content) if node.type == "code_inline" else html.Pre(node.content)
    children = [_component(child) for child in node.children]
    if node.type == "link" and str(node.attrs["href"]).startswith(("https://", "http://", "mailto:", "/")):
        return html.A(children, href=node.attrs["href"], title=node.attrs["href"], rel="noopener noreferrer")
    if node.type == "heading":
        return html.P(html.Strong(children))
    if node.type == "ordered_list":
        return html.Ol(children, start=str(node.attrs.get("start", 1)))
    return _TAGS.get(node.tag, html.Span)(children)


def markdown(text: str) -> html.Div:
    tokens = _PARSER.parse(text)
    if any(child.level > MAX_DEPTH for token in tokens for child in token.children or []):
        return html.Div(text, className="prose")
    return html.Div([_component(node) for node in SyntaxTreeNode(tokens).children], className="prose")
