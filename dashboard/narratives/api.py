"""The faithfulness table over HTTP."""

from fastapi import APIRouter

from topolens.dashboard.http import SignedIn
from topolens.models.narratives import stored

router = APIRouter(tags=["prompts"])


@router.get("/projects/{project_id}/faithfulness")
def faithfulness(actor: SignedIn, project_id: str) -> list[stored.Faithfulness]:
    """How the claims of the project's narratives fared, by view and writer."""
    return stored.faithfulness(actor, project_id)
