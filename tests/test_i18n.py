import pytest

import topolens
from scripts import translations
from tests.llm_stub import StubServer
from tests.planted import cluster, literal_reader, planted_graph
from topolens.i18n import _, negotiate, ngettext, numeral, reworded, speaking


@pytest.fixture
def german():
    with speaking("de"):
        yield


@pytest.mark.parametrize("code", translations.TRANSLATED)
def test_the_catalogue_matches_the_source(code):
    """To mend it, run `python scripts/translations.py --update` and fill in what it lists."""
    sources = translations.marked()
    assert "Your projects" in sources
    assert not list(translations.problems(sources, translations.translations(code)))


def test_each_kind_of_mistake_in_a_catalogue_is_found():
    plural = ("{count} row", "{count} rows")
    sources = dict.fromkeys(["Fine {a}", "Absent", "{a:,} of {b}", plural], "")
    translated = {
        "Fine {a}": "{a} gut",
        "{a:,} of {b}": "{a} von {b}",
        plural: ("{count} Zeile", ""),
        "Old": "Alt",
    }
    found = [problem.partition(":")[0] for problem in translations.problems(sources, translated)]
    assert found == ["missing", "other placeholders", "missing", "unused"]


@pytest.mark.parametrize(
    ("header", "code"),
    [
        ("", "en"),
        ("de-CH,de;q=0.9,en;q=0.8", "de"),
        ("en-GB, de", "en"),
        ("fr, en;q=0.3, DE; q=0.5", "de"),
        ("de;q=0", "en"),
        ("de;q=much,*", "en"),
    ],
)
def test_the_browsers_order_decides(header, code):
    assert negotiate(header) == code


def test_numbers_are_german_and_text_stays_as_it_is(german):
    assert ngettext("{count:,} word", "{count:,} words", 12345).format(count=12345) == "12.345 Wörter"
    assert _("Cancelled by {name}.").format(name="1.5 {x}") == "Abgebrochen von 1.5 {x}."
    assert numeral(0.125, ".1%") == "12,5\N{NO-BREAK SPACE}%"
    assert _("") == ""


def test_a_language_without_a_catalogue_gets_english():
    with speaking("fr"):
        assert (_("Your projects"), numeral(1.5), reworded("Laying out")) == (
            "Your projects",
            "1.5",
            "Laying out",
        )


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("Laying out", "Layout wird berechnet"),
        ("Embedding 12,345 tokens", "12.345 Tokens werden eingebettet"),
        (
            "An earlier step failed: The corpus has no attribute “a.b”. It has: 1.5, {x}.",
            "Ein früherer Schritt ist fehlgeschlagen: Das Korpus hat kein Attribut „a.b“. Es hat: 1.5, {x}.",
        ),
        ("KeyError: this or that", "KeyError: this or that"),
    ],
)
def test_a_workers_message_is_reworded_for_its_reader(german, stored, shown):
    assert reworded(stored) == shown


def test_german_explanations_get_the_same_verdict_and_an_llm_is_asked_for_german():
    element = cluster(planted_graph(), "time")
    english = topolens.explain(element)
    with speaking("de"), StubServer(literal_reader) as stub:
        german = topolens.explain(element)
        assert topolens.verify(german, element).verdict == "supported"
        topolens.explain(element, llm=stub.llm())
    assert german.text.startswith("Diese ")
    assert [claim.data for claim in german.claims] == [claim.data for claim in english.claims]
    assert '"de"' in stub.requests[0].system
