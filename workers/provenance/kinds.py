from typing import Annotated

from topolens.i18n import N_
from topolens.workers.kind import FromRun, Kind, Parameters


class ComparisonParameters(Parameters):
    first: Annotated[str, FromRun()]
    second: Annotated[str, FromRun()]


KINDS = [
    Kind(
        "comparison",
        N_("Comparison of two runs"),
        ComparisonParameters,
        "topolens.workers.provenance.comparing:compare",
        role="annotator",
        page="/projects/{project}/review/diff?comparison={run}",
    )
]
