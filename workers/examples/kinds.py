from typing import Literal

from topolens.i18n import N_
from topolens.workers.kind import Kind, Parameters


class DownloadParameters(Parameters):
    # A name and never an address, so that nobody can send a worker to a place of their choice.
    name: Literal["streusle-4.2"]


KINDS = [
    Kind(
        "download",
        N_("Downloaded file"),
        DownloadParameters,
        "topolens.workers.examples.streusle:download",
        summary="{name}",
    )
]
