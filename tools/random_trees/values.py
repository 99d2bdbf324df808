"""Scalars, names, labels and free-form data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .dice import Dice, Map


@dataclass(frozen=True)
class Raw:
    """A scalar that is written exactly so, whatever it then means."""

    text: str


@dataclass(frozen=True)
class Block:
    """A block scalar, such as `>-` and its lines."""

    header: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Embedded:
    """A string that holds `data` as YAML or JSON."""

    data: Map
    is_json: bool


Path = tuple[str | int, ...]

NAMES = ("web", "web", "web", "db", "db", "web-2", "api.v1")
NAMESPACES = ("prod", "prod", "dev", "default", "kube-system")
IMAGES = ("nginx", "nginx", "redis", "example.com:5000/team/app", "example.com/nginx")
DIGEST = "sha256:" + "24a0c4b4" * 8
LABEL_KEYS = ("app", "app", "tier", "app.kubernetes.io/name", "version")
LABEL_VALUES = ("web", "web", "db", "v1", "blue", "true", "1", "1.10", "no", "")
NOTE_KEYS = ("note", "owner", "example.com/port", "example.com/config")
KEYS = ("a", "b", "c", "size", "url", "Mode", "log.level", "a_b", "a-b", "a2", "a10")
ODD_KEYS = ("on", "y", "a b", "a/b", "~x", "é", "name", "image", "k" * 130, "A", "_")

WORDS = (
    "alpha",
    "beta",
    "web",
    "db",
    "http://web:8080/a/b",
    "a,b,c",
    "/var/lib",
    "1Gi",
)
SPELLINGS = (
    *("0", "-0", "+1", "010", "08", "0644", "0o17", "0x1F", "0b101", "1_000", "65536"),
    *("1.0", "1.50", ".5", "1.", "-0.0", "1e3", "1E-7", "1e21", "12345678.9", "1e999"),
    *("4294967296", "1.2.3", "1:30", "1:60", "0.1", "1000000", "123e4567", "100m"),
    *("true", "True", "FALSE", "yes", "No", "on", "OFF", "y", "n", "null", "Null", "~"),
    *("2024-01-02", "2024-1-2", "2024-01-02T03:04:05Z", "2024-01-02 03:04:05", "="),
    *("2024-01-02T03:04:05.10+02:00", "2024-01-02T03:04:05", "2024-13-45", "-x", "a#b"),
)
TAGGED = ("!!str 5", "!!str true", '!!int "7"', "!!float 1", "!!str 1.0", "!x y")
STRINGS = (
    *(
        "",
        " ",
        " lead",
        "trail ",
        "a: b",
        "a #b",
        "- x",
        "-",
        "? x",
        "*",
        "*/5 * * * *",
    ),
    *("it's", 'say "hi"', "back\\slash", "<a>&b", "{}", "[1, 2]", '{"a": 1}', "---"),
    *("%x", "@x", "`x`", "!x", "&x", "|", ">", "x:", "$(HOST)", "$$(HOST)", "${HOME}"),
    *("héllo", "日本語", "🚀 up", "a\u00a0b", "a\tb", "a\r\nb", "\x1b[0m", "a\u2028b"),
    *("one\ntwo", "one\ntwo\n", "one\n\n", "\nlate", "  in\nout\n", "end \nx\n", "\n"),
    "#!/bin/sh\nset -e\nif true; then\n  echo $(HOST) # why\nfi\n",
)
UNREADABLE = ("9007199254740993", "18446744073709551616", ".inf", '"\\x7f"', '"\\/"')
LINES = ("some text", "more text", "  indented", "", "# hash", "key: value", "space ")


def name(dice: Dice) -> str:
    return dice.pick(*NAMES)


def image(dice: Dice) -> str:
    version = dice.pick("", ":1.25", ":1.25", ":v2-rc.1", f"@{DIGEST}", f":1@{DIGEST}")
    if dice.odd(0.05):
        version = dice.pick(":1+build", "@sha512:" + "ab" * 64)
    return dice.pick(*IMAGES) + version


def sentence(dice: Dice) -> str:
    """Text long enough to be folded."""
    words = [*WORDS, *dice.some(("é日本", "a:", "it's", "", "#x", "🚀", "x" * 50), 2)]
    return " ".join(dice.pick(*words) for _ in dice.times(8, 25))


def text(dice: Dice) -> str:
    if dice.odd(0.3):
        return dice.pick(dice.pick(*STRINGS), dice.pick(*SPELLINGS), sentence(dice))
    return dice.pick(*WORDS)


def scalar(dice: Dice) -> Any:
    if dice.dare(0.01):
        return Raw(dice.pick(*UNREADABLE))
    if dice.odd(0.2):
        return Raw(dice.pick(*(TAGGED if dice.chance(0.08) else SPELLINGS)))
    if dice.odd(0.08):
        lines = [dice.pick(*LINES, sentence(dice).strip()) for _ in dice.times(0, 4)]
        return Block(dice.pick(">", ">", ">-", ">+", "|", "|+"), ("first", *lines))
    return dice.pick(text(dice), text(dice), dice.count(0, 9), dice.chance(0.5))


def keys(dice: Dice, most: int) -> list[str]:
    return dice.some(KEYS + ODD_KEYS if dice.odd(0.2) else KEYS, most)


def data(dice: Dice, depth: int = 2) -> Any:
    """Anything that a custom resource might hold."""
    if dice.odd(0.12):
        return dice.pick(None, None, {}, [])
    if depth == 0 or dice.chance(0.45):
        return scalar(dice)
    if dice.chance(0.5):
        return mapping(dice, depth - 1)
    if dice.chance(0.5):
        return [
            {"name": n, **mapping(dice, depth - 1)} for n in dice.some(WORDS[:4], 3)
        ]
    return [data(dice, depth - 1) for _ in dice.times(1, 3)]


def mapping(dice: Dice, depth: int = 2) -> Map:
    return {key: data(dice, depth) for key in keys(dice, 3)}


def embedded(dice: Dice) -> Embedded:
    server = {"host": dice.pick(*WORDS), "port": 8080, **mapping(dice, 1)}
    return Embedded({"server": server, **mapping(dice, 1)}, is_json=dice.chance(0.4))


def labels(dice: Dice) -> Map:
    return {key: dice.pick(*LABEL_VALUES) for key in dice.some(LABEL_KEYS, 2)}


def annotations(dice: Dice) -> Map:
    return {key: text(dice) for key in dice.some(NOTE_KEYS, 2)}


def walk(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Everything below `value`, and the way there."""
    if isinstance(value, dict | list):
        for step, child in (
            value.items() if isinstance(value, dict) else enumerate(value)
        ):
            yield (*path, step), child
            yield from walk(child, (*path, step))


def at(value: Any, path: Path) -> Any:
    for step in path:
        value = value[step]
    return value


def is_scalar(value: Any) -> bool:
    return value is not None and not isinstance(value, dict | list)
