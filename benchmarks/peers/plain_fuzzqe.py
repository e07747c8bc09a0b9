"""A FuzzQE update as its formulas read: float32, a matrix for each query, and each query's own negatives."""

import torch
from torch.nn.functional import cosine_similarity, layer_norm, logsigmoid


def plain_fuzzqe_update(entities: int, relations: int, d: int = 800, bases: int = 150):
    """Returns a function that does one update on 512 one-hop queries, the cheapest kind."""
    table, mixtures = torch.rand(entities, d), torch.randn(relations, bases) / 18
    matrices, offsets, squash = torch.randn(bases, d, d) / d, torch.randn(bases, d) / 22, torch.tensor([8.0, -4.0])
    optimiser = torch.optim.AdamW([w.requires_grad_() for w in (table, mixtures, matrices, offsets, squash)], 1e-3)

    def squashed(values):
        return torch.sigmoid(squash[0] * values + squash[1])

    def update():
        anchors, mixture = squashed(table[torch.randint(entities, (512,))]), mixtures[torch.randint(relations, (512,))]
        images = torch.einsum("nij,nj->ni", torch.einsum("nk,kij->nij", mixture, matrices), anchors) + mixture @ offsets
        candidates = squashed(table[torch.randint(entities, (512, 129))])
        scores = cosine_similarity(squashed(layer_norm(images, [d]))[:, None], candidates, dim=-1)
        optimiser.zero_grad()
        (-logsigmoid(20 * (scores[:, :1] - scores[:, 1:])).mean()).backward()
        optimiser.step()

    return update
