"""Progress bars for long stages."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def track(
    items: Iterable[Item], label: str, total: int | None = None, show: bool = True
) -> Iterable[Item]:
    """`items`, with a bar on standard error once they have taken more than a second.

    `TQDM_DISABLE=1` in the environment silences it.
    """
    if not show:
        return items
    # The width is fixed because under mpiexec or tee there is no terminal to ask.
    layout = "{desc:<24}{percentage:3.0f}%|{bar:30}| {elapsed}<{remaining}"
    return tqdm(items, label, total, delay=1, mininterval=0.5, bar_format=layout, ascii=False)
