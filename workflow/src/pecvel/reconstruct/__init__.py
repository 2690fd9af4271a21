"""Velocity maps, bulk flows and H0, from tables of distances."""

from typing import TYPE_CHECKING

from pecvel.core.sources import lazily

if TYPE_CHECKING:
    from pecvel.reconstruct.calls import reconstruct

__all__ = ["reconstruct"]
__getattr__, __dir__ = lazily(__name__), __all__.copy
