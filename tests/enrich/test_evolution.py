"""ADAGIO's algorithm, against the figures and worked examples of the paper."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from enrich.people import canonical, ex, turtle

import kgmend
from kgmend.enrich.example.facts import Facts
from kgmend.enrich.learn import variation
from kgmend.enrich.learn.api import prepare
from kgmend.enrich.learn.evolution import Convergence, Settings, evolve, tournament
from kgmend.enrich.learn.fitness import four_part_fitness
from kgmend.enrich.learn.paper import paper_problem
from kgmend.enrich.learn.table import Individual, Row

OLD = "<http://old.example/"
SOURCES = [f"{OLD}a> :name 'Ann' ; :age 3 ; :shoe 9 .", f"{OLD}b> :name 'Bob' ; :city 'Rome' ."]
TARGET = ":a :label 'Ann' ; :age 3 . :b :label 'Bob' ; :city 'Rome' ."


def problem_for(sources=SOURCES, target=TARGET):
    problem = paper_problem(prepare([turtle(text) for text in sources], turtle(target)))
    return problem, {gene.name: gene for gene in problem.genes}


def rows(genes, *wiring):
    return tuple(Row(genes[name], inputs) for name, *inputs in wiring for inputs in [tuple(inputs)])


def test_four_part_fitness():
    result = Facts([("<a>", "<p>", '"1"'), ("<a>", "<q>", "_:x")])
    target = Facts([("<a>", "<p>", '"1"'), ("<b>", "<p>", '"2"')])
    assert four_part_fitness(result, target, with_blanks=False) == pytest.approx(2 / 3)
    assert four_part_fitness(result, target, with_blanks=True) == pytest.approx((2 / 3 + 2 / 3 + 1 / 2 + 1 / 2) / 4)


def test_the_papers_phenotype():
    problem, genes = problem_for(SOURCES[:1])
    wiring = [(1,), (1, 2), (3,), (3, 1), (5,), (5, 3), (2, 4, 3), (7,)]
    table = tuple(Row(genes["merge"], tuple(n - 1 for n in inputs)) for inputs in wiring)
    phenotype = problem.phenotype(Individual(table, [Facts([]) for _ in range(9)], best=7, fitness=0))
    assert [tuple(n + 1 for n in row.inputs) for row in phenotype] == [(1,), (1, 2), (3,), (2, 4, 3)]


def test_compaction_removes_no_ops_and_keeps_the_result():
    problem, genes = problem_for()
    table = rows(genes, ("ner", 0), ("filter", 1), ("merge", 2, 1), ("merge", 4, 4), ("authority", 5), ("ner", 6))
    individual = problem.evaluate(table)
    compact = variation.compacted(individual, problem, Random(0))
    assert compact[:2] == rows(genes, ("merge", 0, 1), ("authority", 2))
    assert len(compact) == len(table)
    assert problem.evaluate(compact).graphs[3] == individual.graphs[individual.best]


def test_subgraph_merging_puts_phenotypes_side_by_side():
    problem, genes = problem_for()
    a, b = (problem.evaluate(rows(genes, ("authority", n), ("predicates", 2), *[("ner", 0)] * 6)) for n in (0, 1))
    rng, joined = Random(0), 0
    for _ in range(400):
        child = variation.subgraph_merging(a, b, problem, rng)[0]
        assert child[:4] == rows(genes, ("authority", 0), ("predicates", 2), ("authority", 1), ("predicates", 4))
        joined += child[4].inputs == (3, 5)
    assert joined / 400 == pytest.approx(0.25, abs=0.06)


def test_phenotypes_that_do_not_fit_are_crossed_at_one_point():
    problem, genes = problem_for()
    a, b = (problem.evaluate(rows(genes, ("authority", n), ("predicates", 2), ("filter", 3))) for n in (0, 1))
    assert variation.subgraph_merging(a, b, problem, Random(0)) == [
        a.table[:1] + b.table[1:],
        b.table[:1] + a.table[1:],
    ]


def test_random_rows_and_tournaments_have_the_published_probabilities():
    problem, _ = problem_for()
    rng = Random(0)
    drawn = Counter(problem.random_row(4, rng).gene.name for _ in range(20_000))
    assert (drawn["filter"] / 20_000, drawn["merge"] / 20_000) == pytest.approx((6 / 35, 1 / 14), abs=0.01)

    class AllThree(Random):
        def choices(self, population, k):
            return population

    entrants, rng = [Individual((), [], 0, fitness) for fitness in (1, 3, 2)], AllThree(0)
    wins = Counter(tournament(entrants, Settings(), rng).fitness for _ in range(20_000))
    assert [wins[fitness] / 20_000 for fitness in (3, 2, 1)] == pytest.approx([0.75, 0.1875, 0.0625], abs=0.01)


def test_broadcasting_follows_applicability():
    problem, _ = problem_for(SOURCES[:1], ":a :age 3 .")
    found, scores = problem.broadcast((0,), problem.sources)
    expected = {"filter": 0.3 + 0.1 * 2 / 3, "authority": 1, "merge": 0.5}
    assert {row.gene.name: score for row, score in zip(found, scores, strict=True) if score} == pytest.approx(expected)
    rng = Random(0)
    assert {variation.broadcast((0,), list(problem.sources), problem, rng).gene.name for _ in range(99)} == set(
        expected
    )


def test_convergence_raises_mutation_and_then_gives_up():
    convergence = Convergence(Settings())
    for _ in range(11):
        convergence.observe([0.5, 0.45])
    assert (convergence.detections, convergence.rate) == (1, 1)
    convergence.observe([0.5, 0.0])
    assert (convergence.rate, convergence.stalled) == (0.8, 0)
    problem, _ = problem_for(SOURCES[:1], SOURCES[0] + ":z :z :z .")
    assert len(evolve(problem, replace(Settings(), spread=1), 0).history) == 51


def test_the_elite_survives_and_a_seed_repeats():
    histories = [
        evolve(problem_for(target=TARGET + ":z :z :z .")[0], Settings(generations=25), seed).history
        for seed in (1, 1, 2)
    ]
    assert histories[0] == histories[1] == sorted(histories[0]) != histories[2]


@pytest.mark.parametrize("preset", ["default", "paper", "greedy", "evolution"])
def test_every_learner_solves_a_confluent_task(preset):
    sources = [turtle(text) for text in SOURCES]
    pipeline = kgmend.learn(sources, after=turtle(TARGET), preset=preset)
    assert canonical(pipeline.run(*sources)) == canonical(turtle(TARGET))


def test_the_papers_filter_loses_what_the_example_lacks_and_the_default_does_not():
    data, before, after = turtle(":a :p 1 ; :q 2 . :b :p 3 ; :r 4 ."), turtle(":a :p 1 ; :q 2 ."), turtle(":a :p 1 .")
    results = [
        kgmend.learn(data, before=before, after=after, preset=preset).run(data) for preset in ("paper", "default")
    ]
    assert [ex("r") in result.frame["predicate"] for result in results] == [False, True]


def test_the_papers_linking_guesses_a_rule_without_supervision():
    sources = [":a :name 'Ann Lee' . :b :name 'Bo Wu' .", ":x :label 'Lee, Ann' . :y :label 'Wu, Bo' ."]
    after = turtle("".join(sources) + ":a owl:sameAs :x . :b owl:sameAs :y .")
    assert kgmend.learn([turtle(text) for text in sources], after=after, preset="paper").report.is_exact
