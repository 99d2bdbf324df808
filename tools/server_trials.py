"""Finds out what an API server asks of each field, by dry runs of objects that break it."""

import json
import re
from typing import NamedTuple

import apiserver
from server_types import LIST, MAP, Kind, Route, Types, innermost, wrapped

NOT_A_CHOICE = "Zz"
# Some fields take a few words of Kubernetes' own, and any name with a domain.
FOREIGN_CHOICE = "example.com/zz"
# This fits no form, so the server's refusal says which one it wants.
FORMLESS = "/A= b/../%"
LARGEST = 2**31 - 1
# Whether these may be 0 depends on other fields, so a rule decides that.
MAY_BE_ZERO = {"minReplicas"}

Place = tuple[Kind, Route]


class Cause(NamedTuple):
    """One reason why the server refused an object."""

    field: str
    reason: str
    message: str


class Form(NamedTuple):
    """A form of text that `check` knows. A field has it only if it refuses all of `bad`."""

    name: str
    words: str
    good: str
    bad: list[str]


FORMS = [
    Form("dns-label", "RFC 1123 label", "a", ["A", "a.b", "a-", "a_b", "a" * 64]),
    Form("dns-name", "RFC 1123 subdomain", "a", ["A", "a-", "a.", "*.a", "_a", "a/b"]),
    Form("label-key", "name part must", "a", ["a b", "a/b/c", "A/a", "-a", "a" * 64]),
    Form("label-value", "a valid label must", "a", ["a b", "a/b", "-a", "a" * 64]),
    Form("data-key", "a valid config key", "a", ["a b", "a/b", "..a"]),
    Form("port", "(a-z, 0-9), and hyphens", "a", ["A", "1", "a--b", "a" * 16]),
    Form("percent", "a valid percent string", "1%", ["1", "1.5%", "-1%"]),
    Form("variable", "a valid environment variable", "a", ["a=b"]),
    Form("header", "a valid HTTP header", "a", ["a b", "a_b", "a:"]),
    Form("ip", "a valid IP address", "192.0.2.1", ["a", "None", "192.0.2.256"]),
    Form("cidr", "a valid CIDR", "192.0.2.0/24", ["a", "192.0.2.0"]),
    Form("inner-path", "must be a relative path", "a", ["/a", "a/../b"]),
    Form("segment", "may not contain '/'", "a", ["a/b", "a%b"]),
]


class Trial:
    """Asks the server about one type."""

    def __init__(self, server: apiserver.ApiServer, types: Types, owner: str) -> None:
        self.server, self.types, self.owner = server, types, owner
        self.shapes = types.fields(owner)
        self.whole = types.sample(owner)
        # The nearest place in each kind, and one place for each field that holds it.
        self.places: list[Place] = []
        self.edges: dict[object, Place] = {}
        self.answers: dict[str, set[Cause]] = {}

    def causes(self, place: Place, value: dict[str, object]) -> set[Cause]:
        item = json.dumps(self.types.enclose(*place, value))
        if item not in self.answers:
            status = self.server.refusal(place[0].path, item)
            causes = (status or {}).get("details", {}).get("causes", [])
            self.answers[item] = {
                Cause(*(c.get(key, "") for key in Cause._fields)) for c in causes
            }
        return self.answers[item]

    def is_required(self, field: str) -> bool:
        if field not in self.whole:
            return self.is_always_missed(field)
        without = {name: value for name, value in self.whole.items() if name != field}

        def gist(causes: set[Cause]) -> set[Cause]:
            # A message about an enclosing field may quote it whole, and so differ.
            return {
                cause if cause.field.endswith(field) else cause._replace(message="")
                for cause in causes
            }

        return any(
            gist(self.causes(place, without)) - gist(self.causes(place, self.whole))
            for place in self.places
        )

    def is_always_missed(self, field: str) -> bool:
        """Whether a field that no document requires is asked for, whatever is beside it."""

        def is_missed(place: Place, extra: dict[str, object]) -> bool:
            return any(
                cause.field.endswith(f".{field}") and cause.message == "Required value"
                for cause in self.causes(place, self.whole | extra)
            )

        def beside() -> list[dict[str, object]]:
            others = sorted(self.shapes.keys() - {field})
            samples = [(f, self.types.field_sample(self.owner, f)) for f in others]
            choices = [
                (f, wrapped(self.shapes[f], choice))
                for f in others
                for choice in self.types.choices(self.owner, f)
            ]
            return [{name: value} for name, value in samples + choices]

        return bool(self.edges) and all(
            is_missed(place, {})
            and not is_missed(
                place, {field: self.types.field_sample(self.owner, field)}
            )
            and all(is_missed(place, extra) for extra in beside())
            for place in self.edges.values()
        )

    def refuses_empty(self, field: str) -> bool:
        shape = self.shapes[field]
        empty: dict[str, object] = {"string": "", LIST: [], MAP: {}}
        zero = empty.get(shape, empty.get(shape[:2]))

        def is_refused(place: Place) -> bool:
            causes = self.causes(place, self.whole | {field: zero})
            sample = self.types.field_sample(self.owner, field)
            causes = causes - self.causes(place, self.whole | {field: sample})
            return any(cause.field.endswith(field) for cause in causes)

        edges = self.edges.values()
        return zero is not None and bool(edges) and all(map(is_refused, edges))

    def choices(self, field: str) -> list[str]:
        declared = self.types.choices(self.owner, field)
        if not declared and innermost(self.shapes[field]) != "string":
            return []

        def named(place: Place, given: str = NOT_A_CHOICE) -> set[str]:
            value = self.whole | {field: wrapped(self.shapes[field], given)}
            lists = [
                cause.message.partition("supported values:")[2]
                for cause in self.causes(place, value)
                if f'"{given}"' in cause.message
            ]
            # A list of templates, as in `https://{account}`, is no list of choices.
            listed = " ".join(text for text in lists if "{" not in text)
            return set(re.findall(r'"([^"]*)"', listed))

        # Without a document's word for it, every place must have a list.
        found: list[set[str]] = []
        for place in self.places if declared else self.edges.values():
            found.append(named(place))
            if not declared and not (found[-1] and named(place, FOREIGN_CHOICE)):
                return []
        return sorted(set(declared).union(*found) - {""}) if any(found) else []

    def form(self, field: str) -> str | None:
        """The form or range that the field must have in every place."""
        agreed = None
        for place in self.edges.values():
            here = Probe(self, place, field).form()
            if here is None or agreed not in (None, here):
                return None
            agreed = here
        return agreed


class Probe(NamedTuple):
    """Tries values in one field, in one place."""

    trial: Trial
    place: Place
    field: str

    @property
    def shape(self) -> str:
        return self.trial.shapes[self.field]

    def messages(self, value: object, key: str = "a") -> list[str]:
        is_map = self.shape.startswith(MAP)
        given = (
            {key: wrapped(self.shape[2:], value)}
            if is_map
            else wrapped(self.shape, value)
        )
        causes = self.trial.causes(self.place, self.trial.whole | {self.field: given})
        return [cause.message for cause in causes]

    def refuses(self, value: object, good: object) -> bool:
        return len(self.messages(value)) > len(self.messages(good))

    def form(self) -> str | None:
        match innermost(self.shape):
            case "string" if self.shape.startswith(MAP):
                has_keys = "name part must" in " ".join(self.messages("a", FORMLESS))
                return (
                    "labels" if has_keys and self.text_form() == "label-value" else None
                )
            case "string" | "int-or-string":
                return self.text_form()
            case "int32" | "int64":
                return self.range()
            case "quantity" if self.refuses(-1, 1):
                return "0.."
            case _:
                return None

    def text_form(self) -> str | None:
        said = " ".join(self.messages(FORMLESS))
        for name, words, good, bad in FORMS:
            if words in said and all(self.refuses(value, good) for value in bad):
                return name
        return None

    def range(self) -> str | None:
        if not self.refuses(-1, 1):
            return None
        least = 1 if self.refuses(0, 1) and self.field not in MAY_BE_ZERO else 0
        said = " ".join(self.messages(LARGEST))
        bound = re.search(r"(?:between \d+ and|range \d+-|or equal to) ?(\d+)", said)
        most = int(bound[1]) if bound else None
        if most is None or self.refuses(most, 1) or not self.refuses(most + 1, 1):
            return f"{least}.."
        return f"{least}..{most}"
