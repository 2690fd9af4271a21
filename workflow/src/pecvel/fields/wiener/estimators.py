"""The table of estimators. It is light to import, since settings and help list them.

To add one, enter its traits here and write the function of its name in `models.py`.
"""

from typing import Literal, NamedTuple

Kind = Literal["unbiased", "forward", "corrected"]
"""Of a catalogue's distances: unbiased at a fixed true distance, from a forward relation whose
selection is unknown, or already corrected for Malmquist bias."""


class Estimator(NamedTuple):
    """Where an estimator reads the field, the kinds of distance that it `suits`, and its inputs.

    One that is not `offered` is chosen by the code, or serves the scoreboard alone.
    """

    reads: Literal["s", "d", "s or d", "P(r|d)", "r"]
    suits: tuple[Kind, ...] = ("unbiased",)
    takes_density: bool = False
    takes_bias: bool = False
    needs_gravity: bool = False
    offered: bool = True

    @property
    def needs_selection(self) -> bool:
        """Whether it must know the survey's selection function."""
        return self.reads == "P(r|d)"

    @property
    def needs_truth(self) -> bool:
        """Whether it reads a mock's true distances."""
        return self.reads == "r"


ESTIMATORS = {
    "hybrid": Estimator("s or d"),
    "redshift": Estimator("s"),
    "distance": Estimator("d", ("unbiased", "corrected")),
    "mean-distance": Estimator("P(r|d)", ("unbiased", "forward")),
    "sampled-distance": Estimator("P(r|d)", offered=False),
    "modified": Estimator("P(r|d)", ("unbiased", "forward"), takes_density=True),
    "coupled": Estimator("P(r|d)", takes_bias=True),
    "first-order-coupled": Estimator("P(r|d)", takes_bias=True, offered=False),
    "given-gravity": Estimator("s or d", needs_gravity=True, offered=False),
    "true": Estimator("r", offered=False),
}


def having(trait: str) -> tuple[str, ...]:
    """The names of the offered estimators that have a `trait`, such as "takes_bias"."""
    return tuple(name for name, each in ESTIMATORS.items() if each.offered and getattr(each, trait))


def usual_estimator(kind: Kind) -> str:
    """The simplest estimator that is unbiased for this `kind` of distances: the first to suit."""
    return next(name for name, each in ESTIMATORS.items() if kind in each.suits)
