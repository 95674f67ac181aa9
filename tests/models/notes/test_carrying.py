from tests.factories import EXAMPLE, make_corpus, make_graph
from topolens.models.mapper.elements import ids_of, target_of
from topolens.models.mapper.stored import load_graph
from topolens.models.notes import notes
from topolens.models.notes.carrying import carried_to, graph_notes
from topolens.models.notes.content import Content


def test_notes_go_where_their_tokens_sit_together_and_nowhere_else(actor, project):
    source, other = make_graph(actor, project, layer=3), make_graph(actor, project, layer=1, intervals=7)
    first, second = load_graph(source), load_graph(other)
    elements = [
        *map(first.node, range(0, len(first.nodes), 9)),
        first.component(0),
        first.tokens(range(0, 600, 50)),
    ]
    written = {notes.write(actor, target_of(actor, source, each).id, Content("x")): each for each in elements}
    places = dict(graph_notes(actor, other))
    candidates = [
        *map(second.node, range(len(second.nodes))),
        *map(second.component, range(len(second.components))),
    ]
    held = [set(ids_of(second)[each.rows]) for each in candidates]

    assert 0 < len(places) < len(written)
    for note, element in written.items():
        tokens = set(ids_of(first)[element.rows])
        together = [each for each in held if len(each & tokens) >= max(len(tokens) / 2, len(each) / 5)]
        assert (note in places) == bool(together)
        if place := places.get(note):
            best = max(together, key=lambda each: len(each & tokens) / len(each | tokens))
            assert (place.shared, place.total, place.size) == (len(best & tokens), len(tokens), len(best))
            assert (note, place) in carried_to(actor, target_of(actor, other, second.node(place.nodes[0])))
    assert [place.nodes for _note, place in graph_notes(actor, source)] == [each.nodes for each in elements]

    another_corpus = make_corpus(actor, project, "copy.csv", EXAMPLE.read_bytes())
    assert graph_notes(actor, make_graph(actor, project, corpus=another_corpus)) == []
