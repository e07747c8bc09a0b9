"""Each backbone as its paper states it: one query at a time, ordinary autograd, no shortcuts.

`weights(operator, site)` gives the parameters to use, so the same code states MAMO with real copies.
"""

from math import pi

import torch
from torch.distributions import Beta, kl_divergence
from torch.nn.functional import cosine_similarity, layer_norm, logsigmoid

from kgmend.reason.query.tree import Anchor, And, Follow, Not, Or


def affine(w, name, x):
    return w[f"{name}.weight"] @ x + w[f"{name}.bias"]


def mlp(w, name, x, depth):
    for index in range(depth):
        x = affine(w, f"{name}.layers.{index}", x.relu() if index else x)
    return x


def attention(w, name, inputs):
    return torch.stack([mlp(w, name, x, 2) for x in inputs]).softmax(0)


def gate(w, inputs):
    pooled = torch.stack([affine(w, "intersection.gate.each", x).relu() for x in inputs]).mean(0)
    return affine(w, "intersection.gate.pooled", pooled).sigmoid()


class Plain:
    def __init__(self, architecture):
        self.a, self.d, self.gamma = architecture, architecture.dimension, architecture.margin

    def anchor(self, w, entity):
        return w["entities.weight"][entity]

    def loss(self, positive, negatives):
        return (-logsigmoid(positive) - logsigmoid(-negatives).mean()) / 2


class GQE(Plain):
    def project(self, w, x, relation):
        return x + w["projection.weight"][relation]

    def intersect(self, w, xs):
        return (attention(w, "intersection", xs) * xs).sum(0)

    def score(self, w, x, entity):
        return self.gamma - (self.anchor(w, entity) - x).norm(1)


class Query2Box(GQE):
    def anchor(self, w, entity):
        return torch.cat([w["entities.weight"][entity], torch.zeros(self.d)])

    def intersect(self, w, xs):
        centres, offsets = xs[:, : self.d], xs[:, self.d :]
        centre = (attention(w, "intersection.attention", centres) * centres).sum(0)
        return torch.cat([centre, offsets.min(0).values * gate(w, offsets)])

    def score(self, w, x, entity):
        delta, offset = (w["entities.weight"][entity] - x[: self.d]).abs(), x[self.d :]
        return self.gamma - (delta - offset).relu().norm(1) - 0.02 * torch.minimum(delta, offset).norm(1)


class BetaE(Plain):
    def anchor(self, w, entity):
        return (w["entities.weight"][entity] + 1).clamp(0.05, 1e9)

    def project(self, w, x, relation):
        return (mlp(w, "projection", torch.cat([x, w["relations.weight"][relation]]), 3) + 1).clamp(0.05, 1e9)

    def intersect(self, w, xs):
        a = attention(w, "intersection", xs)
        return torch.cat([(a * xs[:, : self.d]).sum(0), (a * xs[:, self.d :]).sum(0)])

    def negate(self, x):
        return 1 / x

    def score(self, w, x, entity):
        return self.gamma - kl_divergence(Beta(*self.anchor(w, entity).chunk(2)), Beta(*x.chunk(2))).sum()


class LogicE(Plain):
    def project(self, w, x, relation):
        y = mlp(w, "projection", torch.cat([x, w["relations.weight"][relation]]), 3).sigmoid()
        a, b = y.chunk(2)
        return torch.cat([a, a + b * (1 - a)]) if self.a.bounds else y

    def intersect(self, w, xs):
        a = attention(w, "intersection", xs)
        a = a / a.max(0).values
        a = torch.cat([a, a], 1) if self.a.bounds else a
        if self.a.logic == "product":
            return ((xs + 1e-6) ** a).prod(0)
        if self.a.logic == "godel":
            y = (a * torch.exp(-10 * xs) * xs).sum(0) / (a * torch.exp(-10 * xs)).sum(0)
            low, high = y.chunk(2)
            crossed = (low > high) & self.a.bounds
            return torch.cat([torch.where(crossed, (low + high) / 2, bound) for bound in (low, high)])
        return (1 - (a * (1 - xs)).sum(0)).clamp(0, 1)

    def negate(self, x):
        return torch.cat([1 - x[self.d :], 1 - x[: self.d]]) if self.a.bounds else 1 - x

    def score(self, w, x, entity):
        return 100 * (self.gamma - (self.anchor(w, entity) - x).abs().mean())


class ConE(Plain):
    def angles(self, raw):
        return pi * torch.tanh(raw / ((self.gamma + 2) / self.d))

    def anchor(self, w, entity):
        return torch.cat([self.angles(w["entities.weight"][entity]), torch.zeros(self.d)])

    def project(self, w, x, relation):
        a, b = mlp(w, "projection", x + self.angles(w["relations.weight"][relation]), 3).chunk(2)
        return torch.cat([pi * a.tanh(), pi / 2 * (1 + torch.tanh(2 * b))])

    def intersect(self, w, xs):
        theta, width = xs[:, : self.d], xs[:, self.d :]
        z = torch.cat([theta - width, theta + width], 1)
        a = attention(w, "intersection.attention", z)
        cosine = (a * theta.cos()).sum(0)
        cosine = torch.where(cosine.abs() < 1e-3, 1e-3, cosine)
        return torch.cat([torch.atan2((a * theta.sin()).sum(0), cosine), width.min(0).values * gate(w, z)])

    def negate(self, x):
        theta, width = x.chunk(2)
        return torch.cat([torch.where(theta >= 0, theta - pi, theta + pi), pi - width])

    def score(self, w, x, entity):
        def s(angle):
            return torch.sin(angle / 2).abs()

        (theta, width), v = x.chunk(2), self.anchor(w, entity)[: self.d]
        outer = torch.where(s(v - theta) < s(width), 0, torch.minimum(s(v - theta + width), s(v - theta - width)))
        return self.gamma - w["modulus.weight"][0] * (outer.sum() + 0.02 * torch.minimum(s(v - theta), s(width)).sum())


class FuzzQE(Plain):
    def squash(self, w, name, x):
        return torch.sigmoid(w[f"{name}_squash.weight"][0] * x + w[f"{name}_squash.weight"][1])

    def anchor(self, w, entity):
        return self.squash(w, "entity", w["entities.weight"][entity])

    def project(self, w, x, relation):
        mixture = w["mixtures.weight"][relation]
        matrix = torch.einsum("k,kij->ij", mixture, w["projection.weight"].view(-1, self.d, self.d))
        y = matrix @ x + mixture @ w["projection.bias"].view(-1, self.d)
        return self.squash(w, "query", layer_norm(y, [self.d]))

    def intersect(self, w, xs):
        if self.a.logic == "product":
            return self.squash(w, "query", layer_norm(xs.prod(0), [self.d]))
        return xs.min(0).values

    def unite(self, w, xs):
        x, y = xs
        return self.squash(w, "query", x + y - x * y) if self.a.logic == "product" else torch.maximum(x, y)

    def negate(self, x):
        return 1 - x

    def score(self, w, x, entity):
        return cosine_similarity(self.anchor(w, entity), x, dim=0)

    def loss(self, positive, negatives):
        return -logsigmoid(20 * (positive - negatives)).mean()


PLAIN = {"gqe": GQE, "query2box": Query2Box, "betae": BetaE, "logice": LogicE, "cone": ConE, "fuzzqe": FuzzQE}
KINDS = {Follow: "projection", And: "intersection", Or: "union", Not: "negation"}


def embed(plain, weights, tree, row, consumer="answer"):
    """A list of embeddings: several where a union is left to the score."""
    w = weights(KINDS.get(type(tree)), consumer)
    match tree:
        case Anchor(column):
            return [plain.anchor(w, row[column])]
        case Follow(source, column):
            return [plain.project(w, x, row[column]) for x in embed(plain, weights, source, row, "projection")]
        case Not(source):
            return [plain.negate(embed(plain, weights, source, row, "negation")[0])]
    parts = [embed(plain, weights, branch, row, KINDS[type(tree)])[0] for branch in tree.branches]
    if isinstance(tree, And):
        return [plain.intersect(w, torch.stack(parts))]
    return [plain.unite(w, parts)] if isinstance(plain, FuzzQE) else parts


def scores(plain, weights, shape, row, entities):
    options = embed(plain, weights, shape, row)
    return torch.stack([max(plain.score(weights(None, None), x, e) for x in options) for e in entities])


def mean_loss(plain, weights, examples, only=lambda shape: True):
    queries = [(batch.shape, row) for batch in examples.batches for row in batch.slots]
    run = -(-len(queries) // len(examples.negatives))
    total = normaliser = 0
    for index, (shape, row) in enumerate(queries):
        if only(shape):
            found = scores(plain, weights, shape, row, [examples.answers[index], *examples.negatives[index // run]])
            total = total + examples.weights[index] * plain.loss(found[0], found[1:])
            normaliser = normaliser + examples.weights[index]
    return total / normaliser
