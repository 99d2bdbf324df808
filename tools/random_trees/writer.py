"""Spells data as YAML or JSON, in the many ways that people do."""

import json
import re
import textwrap
from typing import Any

from .dice import Dice, Map
from .values import Block, Embedded, Raw

PLAIN = re.compile(r"[A-Za-z/$_é日][^\s#'\"]*( [^\s#]+)*")
KEYWORD = re.compile(r"y|n|yes|no|on|off|true|false|null", re.IGNORECASE)
JSON_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE]-?\d\d?)?")


def as_json(dice: Dice, value: Any) -> str:
    def spell(odd: Raw | Block | Embedded) -> Any:
        if isinstance(odd, Embedded):
            return embedded_text(dice, odd)
        if isinstance(odd, Block):
            return "\n".join(odd.lines)
        return json.loads(odd.text) if JSON_NUMBER.fullmatch(odd.text) else odd.text

    indent = dice.pick(None, 2, 4, "\t")
    return json.dumps(value, default=spell, indent=indent, ensure_ascii=dice.dare(0.3))


def as_yaml(dice: Dice, value: Any) -> str:
    return _Writer(dice).document(value)


def embedded_text(dice: Dice, value: Embedded) -> str:
    if value.is_json:
        return as_json(dice, value.data)
    return _Writer(dice, is_embedded=True).document(value.data)


class _Writer:
    """One document, with habits of its own."""

    def __init__(self, dice: Dice, is_embedded: bool = False) -> None:
        self.dice = dice
        self.step = dice.pick(2, 2, 2, 4)
        self.dash_step = dice.pick(0, 0, 2)
        self.flow = dice.pick(0, 0, 0.1, 0.4)
        self.quotes = dice.pick(0, 0.1, 0.5)
        self.comments = dice.pick(0, 0.3 if is_embedded else 0.08)
        self.aliases = not is_embedded and dice.odd(0.15)
        self.anchored: list[Any] = []

    def document(self, value: Any) -> str:
        if not value or self.dice.chance(self.flow / 8):
            return self.inline(value, 2, in_flow=False) + "\n"
        return self.block(value, 0)

    def block(self, value: Map | list[Any], indent: int) -> str:
        if isinstance(value, list):
            return "".join(self.line(self.item(v, indent), indent) for v in value)
        merged = self.merge_source(value)
        lines = [f"<<: *a{merged}\n"] if merged is not None else []
        for key, child in value.items():
            if merged is None or self.anchored[merged].get(key, ...) != child:
                lines.append(f"{self.key(key)}:{self.child(child, indent)}")
        return "".join(self.line(line, indent) for line in lines)

    def line(self, text: str, indent: int) -> str:
        margin, above = " " * indent, ""
        if self.dice.chance(self.comments):
            comment = f"{margin}# about this\n"
            above = self.dice.pick(comment, comment * 2, "\n", "\n" + comment)
        return above + margin + text

    def end(self) -> str:
        return " # why\n" if self.dice.chance(self.comments) else "\n"

    def item(self, value: Any, indent: int) -> str:
        if isinstance(value, dict | list) and value and not self.dice.chance(self.flow):
            text = self.block(value, indent + 2)
            return ("-\n" + text) if text.lstrip()[0] == "#" else "- " + text.lstrip()
        return "-" + self.leaf(value, indent + 2)

    def child(self, value: Any, indent: int) -> str:
        """What follows a key's colon."""
        if self.aliases and value in self.anchored and self.dice.chance(0.8):
            return f" *a{self.anchored.index(value)}{self.end()}"
        if isinstance(value, dict | list) and value and not self.dice.chance(self.flow):
            step = self.step if isinstance(value, dict) else self.dash_step
            text = self.end() + self.block(value, indent + step)
        else:
            text = self.leaf(value, indent + self.step)
        if self.aliases and value and self.dice.chance(0.5):
            self.anchored.append(value)
            return f" &a{len(self.anchored) - 1}{text}"
        return text

    def merge_source(self, value: Map) -> int | None:
        for number, other in enumerate(self.anchored):
            if isinstance(other, dict) and other.keys() <= value.keys():
                return number
        return None

    def leaf(self, value: Any, indent: int) -> str:
        if isinstance(value, Embedded):
            value = embedded_text(self.dice, value)
        if isinstance(value, str) and self.dice.chance(0.8 if "\n" in value else 0.02):
            value = _literal(value) or value
        if isinstance(value, Block):
            lines = (" " * indent + line if line else "" for line in value.lines)
            return f" {value.header}{self.end()}" + "\n".join(lines) + "\n"
        if value is None and self.dice.chance(0.5):
            return self.end()
        return f" {self.inline(value, indent, in_flow=False)}{self.end()}"

    def inline(self, value: Any, indent: int, in_flow: bool) -> str:
        match value:
            case dict():
                pairs = (
                    f"{self.key(key)}: {self.flow_value(child, indent)}"
                    for key, child in value.items()
                )
                return "{" + self.comma(indent).join(pairs) + "}"
            case list():
                items = (self.inline(item, indent, in_flow=True) for item in value)
                return "[" + self.comma(indent).join(items) + "]"
            case None:
                return self.dice.pick("null", "null", "~", "Null", "NULL")
            case Raw(text):
                return text
            case Block(_, lines):
                return self.string("\n".join(lines), indent, in_flow)
            case Embedded():
                return self.string(embedded_text(self.dice, value), indent, in_flow)
            case str():
                return self.string(value, indent, in_flow)
            case _:
                return json.dumps(value)

    def flow_value(self, value: Any, indent: int) -> str:
        if value is None and self.dice.chance(0.2):
            return ""
        return self.inline(value, indent, in_flow=True)

    def comma(self, indent: int) -> str:
        return ",\n" + " " * indent if self.dice.chance(0.1) else ", "

    def key(self, key: str) -> str:
        if key.isdigit() and self.dice.dare(0.5):
            return key
        if _may_be_plain(key, in_flow=True) and not self.dice.chance(self.quotes / 5):
            return key
        return _double_quoted(key)

    def string(self, text: str, indent: int, in_flow: bool) -> str:
        if _may_be_plain(text, in_flow) and not self.dice.chance(self.quotes):
            spelt = text
        elif text.isprintable() and self.dice.chance(0.5):
            spelt = "'" + text.replace("'", "''") + "'"
        else:
            spelt = _double_quoted(text)
        if len(text) > 60 and "\n" not in text and self.dice.chance(0.3):
            lines = textwrap.wrap(
                spelt, 50, break_long_words=False, break_on_hyphens=False
            )
            return ("\n" + " " * indent).join(lines)
        return spelt


def _may_be_plain(text: str, in_flow: bool) -> bool:
    return (
        text.isprintable()
        and bool(PLAIN.fullmatch(text))
        and not KEYWORD.fullmatch(text)
        and ": " not in text + " "
        and not (in_flow and re.search(r"[,\[\]{}?]", text))
    )


def _double_quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\u2028", "\\L")


def _literal(text: str) -> Block | None:
    if not re.sub(r"[\n\t]", "", text).isprintable() or not text[:1].strip():
        return None
    chomping = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    return Block("|" + chomping, tuple(text.removesuffix("\n").split("\n")))
