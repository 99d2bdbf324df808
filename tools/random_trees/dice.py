"""The one source of randomness."""

import random
from collections.abc import Sequence
from typing import Any, TypeVar

T = TypeVar("T")
Map = dict[str, Any]


class Dice:
    """Random choices for one tree. Some trees are tidy and others full of oddities."""

    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed)
        self._oddness = self.pick(0.2, 1.0, 1.0, 2.0)
        self._daring = self.chance(0.2)

    def chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def odd(self, probability: float) -> bool:
        """Whether to write something unusual that kustomize accepts."""
        return self.chance(probability * self._oddness)

    def dare(self, probability: float) -> bool:
        """Whether to write something that kustomize may refuse or garble."""
        return self._daring and self.chance(probability)

    def pick(self, *options: T) -> T:
        return self._random.choice(options)

    def count(self, least: int, most: int) -> int:
        return self._random.randint(least, most)

    def times(self, least: int, most: int) -> range:
        return range(self.count(least, most))

    def some(self, options: Sequence[T], most: int) -> list[T]:
        """From one to `most` of the options, in random order."""
        return self._random.sample(options, min(self.count(1, most), len(options)))

    def shuffled(self, options: Sequence[T]) -> list[T]:
        return self._random.sample(options, len(options))

    def maybe(self, probability: float, /, **fields: Any) -> Map:
        """Each of the fields, with that probability."""
        return {key: value for key, value in fields.items() if self.chance(probability)}
