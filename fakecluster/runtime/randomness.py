"""A cluster's seeded randomness."""

import random
from typing import Any


class RandomStreams:
    """One stream for each name. What one component draws never changes what another draws."""

    def __init__(self, seed: int | str) -> None:
        self._seed = str(seed)
        self._streams: dict[str, random.Random] = {}
        self._inherited: dict[str, tuple[Any, ...]] = {}

    def __getitem__(self, name: str) -> random.Random:
        if name not in self._streams:
            self._streams[name] = random.Random(f"{self._seed}/{name}")
            if name in self._inherited:
                self._streams[name].setstate(self._inherited.pop(name))
        return self._streams[name]

    def fork(self) -> "RandomStreams":
        """Independent streams that will draw what these would."""
        fork = RandomStreams(self._seed)
        fork._inherited = self._inherited | {name: stream.getstate() for name, stream in self._streams.items()}
        return fork

    def adopt(self, fork: "RandomStreams") -> None:
        """Go on from where a fork has come to. Whoever holds one of these streams follows."""
        self._seed, self._inherited = fork._seed, fork.fork()._inherited
        for name, stream in self._streams.items():
            if name in self._inherited:
                stream.setstate(self._inherited.pop(name))
            else:
                stream.seed(f"{self._seed}/{name}")

    def reseed(self, salt: str) -> None:
        """Leave the path of any other cluster with the same seed, whose UIDs this one may now hold."""
        self._seed = str(random.Random(f"{self._seed}/{salt}").getrandbits(128))
        self._inherited.clear()
        for name, stream in self._streams.items():
            stream.seed(f"{self._seed}/{name}")
