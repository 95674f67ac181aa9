"""Import a bundle once its runs have passed the checks that a request for them would face."""

import re
from collections.abc import Iterator
from typing import IO, Any

from sqlalchemy import Table

from topolens.analysis.tuning.names import is_tuned
from topolens.errors import ForbiddenError, InputError
from topolens.i18n import _
from topolens.models.keeping.bundle import Bundle, damaged
from topolens.models.keeping.ids import ids_in
from topolens.models.keeping.importing import import_bundle
from topolens.models.runs import approved_models
from topolens.models.runs.tables import Run
from topolens.models.schema import all_tables
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.kind import ModelName, kind_named, marked, validated

# Beside those marked `ModelName`: parameters that only an admin may fill, as they can name a folder.
_ALSO_NAMES = {"published_transcoder": "name"}
_PINNED = re.compile("@[0-9a-f]{40}$")


def _rows(bundle: Bundle, name: str) -> Iterator[dict[str, Any]]:
    table: Table = all_tables().tables[name]
    return (row for row, _size in bundle.rows(table))


def _models_of(actor: Actor, bundle: Bundle) -> list[str]:
    """The models from outside the bundle that a worker could be led to load."""
    held = {row["id"] for name in ("runs", "targets") for row in _rows(bundle, name)}
    models: set[str] = set()
    for run in _rows(bundle, "runs"):
        try:
            parameters = validated(kind_named(run["kind"]).parameters, run["parameters"])
        except InputError as error:
            raise damaged(_("run {id}: {cause}").format(id=run["id"], cause=error)) from None
        if not isinstance(result := run.get("result", {}), dict):
            raise damaged(_("run {id} has no proper result.").format(id=run["id"]))
        # Later runs take their model from an earlier one's result.
        named = [name for _field, name, _mark in marked(parameters, ModelName)]
        named += [name for key in ("model", "base") if isinstance(name := result.get(key), str) and name]
        named += [getattr(parameters, field)] if (field := _ALSO_NAMES.get(run["kind"])) else []
        outside = ids_in([run["parameters"], named]) - held
        if any(actor.session.get(table, each) for each in outside for table in (Run, Target)):
            raise damaged(_("run {id} uses something that is not in the bundle.").format(id=run["id"]))
        models.update(name for name in named if not is_tuned(name))
    return sorted(models)


def import_project(actor: Actor, source: IO[bytes], allow_models: bool = False) -> Project:
    """A name can be a folder on this server, so a model that is new here needs an admin who allows it."""
    bundle = Bundle(source)
    known = set(approved_models.names(actor))
    new = [name for name in _models_of(actor, bundle) if known.isdisjoint((name, _PINNED.sub("", name)))]
    if new and not (allow_models and actor.user.is_admin):
        advice = (
            _("To import it, allow its models.")
            if actor.user.is_admin
            else _("Ask an admin to add them, or to import it.")
        )
        message = _("This bundle uses models that are new to this server: {models}. {advice}")
        raise ForbiddenError(message.format(models=", ".join(name[:200] for name in new[:20]), advice=advice))
    return import_bundle(actor, bundle)
