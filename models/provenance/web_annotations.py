"""A project's notes as a collection in the W3C Web Annotation Data Model."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any

from topolens.models.notes import notes
from topolens.models.notes.tables import Note
from topolens.models.provenance.prov_json import NAMESPACE
from topolens.models.targets.tables import Target
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import User

CONTEXT = "http://www.w3.org/ns/anno.jsonld"
MEDIA_TYPE = f'application/ld+json; profile="{CONTEXT}"'


def _time(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"


def _person(user: User) -> dict[str, str]:
    return {"id": f"{NAMESPACE}person-{user.id}", "type": "Person", "name": user.name}


def _text(value: str, purpose: str, media_type: str = "text/plain", **more: Any) -> dict[str, Any]:
    return {"type": "TextualBody", "value": value, "purpose": purpose, "format": media_type, **more}


def _bodies(note: Note, address: Callable[[Target], str]) -> list[dict[str, Any]]:
    current = note.current
    by: dict[str, Any] = {"creator": _person(current.author)}
    bodies = [
        _text(current.claim, "describing", **by),
        _text(current.text, "replying" if note.parent_id else "commenting", "text/markdown", **by),
        _text(current.counter_examples, "questioning", "text/markdown", **by),
        *(_text(word, "classifying") for word in current.keywords),
        *(_text(tag, "tagging") for tag in current.tags),
    ]
    if quote := note.quote:
        writer = (
            {"type": "Person"}
            if quote["writer"] == "person"
            else {"type": "Software", "name": quote.get("writer_model") or "Topolens"}
        )
        bodies.append(_text(quote["text"], "describing", creator=writer))
    cited = [
        {
            "type": "SpecificResource",
            "source": address(each.target),
            "purpose": "linking" if each.supports else "questioning",
        }
        for each in current.citations
    ]
    return [body for body in bodies if body["value"]] + cited


def _annotation(note: Note, base_url: str, address: Callable[[Target], str]) -> dict[str, Any]:
    # A fragment that holds the anchor keeps the tokens known where the server is not.
    anchor = json.dumps({"kind": note.target.kind, **note.target.anchor}, separators=(",", ":"))
    selector = {"type": "FragmentSelector", "conformsTo": f"{NAMESPACE}anchor", "value": anchor}
    target = {"type": "SpecificResource", "source": address(note.target), "selector": selector}
    own = base_url + notes.url_of(note)
    return {
        "id": own,
        "type": "Annotation",
        "motivation": "replying" if note.parent_id else "describing" if note.is_finding else "commenting",
        "creator": _person(note.author),
        "created": _time(note.created_at),
        "modified": _time(note.current.created_at),
        "body": _bodies(note, address),
        "target": own.removesuffix(note.id) + note.parent_id if note.parent_id else target,
    }


def web_annotations(
    actor: Actor, project_id: str, base_url: str, path_of: Callable[[Target], str]
) -> dict[str, Any]:
    found = notes.search(actor, project_id, limit=None)[::-1]
    items = [_annotation(note, base_url, lambda target: base_url + path_of(target)) for note in found]
    own = f"{base_url}/api/v1/projects/{project_id}/annotations"
    label = projects.require(actor, project_id).name
    page = {"id": f"{own}#page", "type": "AnnotationPage", "startIndex": 0, "items": items}
    collection = {
        "@context": CONTEXT,
        "id": own,
        "type": "AnnotationCollection",
        "label": label,
        "total": len(items),
    }
    return collection | ({"first": page} if items else {})
