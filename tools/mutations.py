"""Mistakes made at random in an object. They know nothing of any kind's rules."""

import copy
import random
from collections.abc import Callable, Iterator
from typing import Any

Key = str | int

TEXTS: dict[str, Callable[[str], str]] = {
    "capitals": lambda text: text.swapcase(),
    "a space": lambda text: text + " x",
    "an underscore": lambda text: text + "_",
    "a slash": lambda text: "/" + text,
    "a dot": lambda text: text + ".x",
    "a typo": lambda text: text[:-1],
    "a digit": lambda text: "9" + text,
    "too long": lambda text: text + "x" * 64,
    "much too long": lambda text: text + "x" * 254,
    "emptied": lambda _: "",
}
NUMBERS = [-1, 0, 1, 101, 65536, 2**31]


def mutate(original: Any, chance: random.Random) -> tuple[Any, str]:
    """A copy of `original` with one change, and what that is."""
    changed = copy.deepcopy(original)
    places = [
        place for place in walk(changed, "") if place[2] not in {".apiVersion", ".kind"}
    ]
    holder, key, path = chance.choice(places)
    return changed, f"{change(holder, key, chance)} at {path}"


def walk(value: Any, path: str) -> Iterator[tuple[Any, Key, str]]:
    """Each value below `value`: what holds it, its key there, and its path."""
    keys = list(value) if isinstance(value, dict) else []
    for key in range(len(value)) if isinstance(value, list) else keys:
        yield value, key, f"{path}.{key}"
        yield from walk(value[key], f"{path}.{key}")


def change(holder: Any, key: Key, chance: random.Random) -> str:
    """Most changes keep the names and types, since those are the easy part."""
    value, roll = holder[key], chance.random()
    if roll < 0.08 and isinstance(key, str):
        holder[key + chance.choice(["s", " x", "/a/b"])] = holder.pop(key)
        return "renamed"
    if roll < 0.14:
        holder[key] = chance.choice([7, "seven", True, [value], {"value": value}])
        return "retyped"
    if roll < 0.3 or value is None or value in ([], {}):
        del holder[key]
        return "removed"
    if isinstance(value, bool):
        holder[key] = not value
        return "flipped"
    if isinstance(value, int | float):
        holder[key] = chance.choice(NUMBERS)
        return f"set to {holder[key]}"
    if isinstance(value, str):
        name = chance.choice(list(TEXTS))
        holder[key] = TEXTS[name](value)
        return name
    if isinstance(value, list) and chance.random() < 0.7:
        value.append(copy.deepcopy(chance.choice(value)))
        return "repeated an item"
    holder[key] = type(value)()
    return "emptied"
