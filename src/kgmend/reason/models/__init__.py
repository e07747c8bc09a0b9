"""The models, by name."""

from kgmend.reason.models.base import QueryModel
from kgmend.reason.models.betae import BetaE
from kgmend.reason.models.cone import ConE
from kgmend.reason.models.fuzzqe import FuzzQE
from kgmend.reason.models.gqe import GQE
from kgmend.reason.models.logice import LogicE
from kgmend.reason.models.query2box import Query2Box
from kgmend.reason.models.search import Search

MODELS: dict[str, type[QueryModel]] = {
    model.name: model for model in (Search, LogicE, FuzzQE, ConE, BetaE, Query2Box, GQE)
}
