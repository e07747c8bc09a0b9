import numpy as np
import pytest
import torch
from reason.toys import random_splits
from torch.nn.functional import cross_entropy

from kgmend.reason.executor import Batch, score_entities
from kgmend.reason.models import search
from kgmend.reason.models.base import Architecture
from kgmend.reason.models.context import Context
from kgmend.reason.query.edges import with_inverses
from kgmend.reason.query.sampling import sample_queries
from kgmend.reason.query.shapes import SHAPES, STANDARD_TYPES
from kgmend.reason.query.tree import Anchor, And, Follow, Not, children
from kgmend.reason.training.links import LinkRegime, LinkTrainee

SPLITS = random_splits()


@pytest.fixture
def model():
    torch.manual_seed(0)
    made = search.Search(Architecture(30, 8, 3))
    for table in made.parameters():
        table.data.normal_()
    made.know(SPLITS.index(SPLITS.train))
    return made


def complex_tables(model):
    return [
        torch.complex(table[:, 0::2], table[:, 1::2]) for table in (model.predictor.entities, model.predictor.relations)
    ]


@pytest.mark.parametrize("name", STANDARD_TYPES)
@torch.no_grad()
def test_a_full_beam_equals_max_product_over_whole_matrices(model, name, monkeypatch):
    monkeypatch.setattr(search, "BEAM", 30)
    monkeypatch.setattr(search, "_SCORES_AT_ONCE", 200)
    entities, relations = complex_tables(model)
    known = torch.zeros(8, 30, 30)
    for head, relation, tail in with_inverses(SPLITS.train):
        known[relation, head, tail] = 1
    shares = torch.einsum("hk,rk,tk->rht", entities, relations, entities.conj()).real.softmax(-1)
    matrices = torch.maximum(known, 0.9999 * (1 - torch.exp(-shares * known.sum(-1, keepdim=True).clamp(min=1))))

    def truth(tree, row):
        if isinstance(tree, Anchor):
            return torch.eye(30)[row[tree.entity]]
        parts = torch.stack([truth(child, row) for child in children(tree)])
        if isinstance(tree, Follow):
            return (parts[0, :, None] * matrices[row[tree.relation]]).amax(0)
        if isinstance(tree, Not):
            return (1 - parts[0]) ** 3
        return parts.prod(0) if isinstance(tree, And) else 1 - (1 - parts).prod(0)

    queries = sample_queries(SHAPES[name], 5, *SPLITS.graphs("train"), np.random.default_rng(0))
    expected = torch.stack([truth(queries.shape, row) for row in queries.slots])
    torch.testing.assert_close(score_entities(model, Batch(queries.shape, queries.slots), Context()), expected)


def test_stated_answers_score_one_however_narrow_the_beam(model, monkeypatch):
    monkeypatch.setattr(search, "BEAM", 1)
    queries = sample_queries(SHAPES["3p"], 20, *SPLITS.graphs("train"), np.random.default_rng(0))
    scores = score_entities(model, Batch(queries.shape, queries.slots), Context())
    assert np.array_equal(scores == 1, queries.hard.toarray())


@pytest.mark.parametrize(("bundle", "extras"), [(1, 1.0), (3, 0.0)])
def test_link_updates_follow_the_gradient_of_the_published_loss(model, bundle, extras):
    """Bundles sample the two extra terms, so those are exact only for bundles of one."""
    triples = torch.as_tensor(with_inverses(SPLITS.train))
    entities, relations = complex_tables(model)
    h, r, t = entities[triples[:, 0]], relations[triples[:, 1]], entities[triples[:, 2]]
    loss = cross_entropy(((h * r) @ entities.conj().T).real, triples[:, 2])
    loss += 4 * extras * cross_entropy(((h * t.conj()) @ relations.T).real, triples[:, 1])
    loss += 0.05 * extras * sum(part.abs().pow(3).sum(1).mean() for part in (h, r, t))
    expected = torch.autograd.grad(loss, list(model.parameters()))

    regime = LinkRegime(batch=1000, bundle=bundle, relation_weight=4 * extras, regularisation=0.05 * extras)
    trainee, found = LinkTrainee(model, regime, SPLITS), []
    trainee.optimiser.step_rows = lambda table, rows, gradient, rate: found.append(gradient[rows.argsort()])
    trainee.update(0, 0, 0)
    bundles = np.ceil(SPLITS.index(SPLITS.train).fan_out / bundle).sum()
    torch.testing.assert_close([gradient * 1000 / bundles for gradient in found], list(expected), atol=1e-5, rtol=1e-3)


def test_sampled_candidates_stand_for_all_entities_without_bias():
    splits = random_splits(entities=1000)
    trainee = LinkTrainee(search.Search(Architecture(1000, 8, 2)), LinkRegime(sampled=100), splits)
    rng, totals = np.random.default_rng(0), np.zeros(1000)
    for _ in range(400):
        candidates, _, log_weights = trainee._candidates(np.array([0, 5, 5, 6, 999]), rng)
        assert len(set(candidates)) == len(candidates) < 1000
        totals[candidates] += log_weights.exp().numpy() / 400
    assert totals == pytest.approx(np.ones(1000), abs=0.4)
    assert totals.sum() == pytest.approx(1000)
