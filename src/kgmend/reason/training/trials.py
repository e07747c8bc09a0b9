"""Choosing the link predictor's regularisation by short runs. No statistic of a graph was found to predict it."""

from collections.abc import Callable

from kgmend.progress import Progress
from kgmend.reason.training import team
from kgmend.reason.training.budget import Budget, Deadline
from kgmend.reason.training.links import LinkTrainee

_STRENGTHS = (0.05, 0.01, 0.002)
_EPOCHS, _MIN_STEPS = 5, 100
_SHARE_OF_THE_RUN = 0.06
_MARGIN = 1.01
"""A short run flatters weak regularisation."""


def best_regularisation(fresh: Callable[[], LinkTrainee], budget: Budget, progress: Progress) -> float:
    """Go down the strengths while validation gains. The first trial sets the length of all."""
    steps, best, best_mrr = 0, _STRENGTHS[0], 0.0
    for strength in _STRENGTHS:
        trainee = fresh()
        trainee.model.predictor.regularisation.fill_(strength)
        deadline = Deadline() if steps else budget.deadline().share(_SHARE_OF_THE_RUN)
        planned = steps or max(
            _MIN_STEPS, min(_EPOCHS * trainee.epoch, int(_SHARE_OF_THE_RUN * (budget.steps or 1 << 30)))
        )
        for steps, fraction in enumerate(deadline.fractions(planned), 1):
            progress.update(f"Trying regularisation {strength}", fraction, 1)
            trainee.update(steps - 1, fraction, fraction)
        (mrr,) = team.greatest(trainee.validate() or 0.0)
        del trainee  # Before the next one takes its memory.
        if not steps or mrr <= _MARGIN * best_mrr:
            break
        best, best_mrr = strength, mrr
    return best
