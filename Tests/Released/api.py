"""Compares the library's public API with api.txt. With `--print` it lists the API instead, to record a new release.

`swift package diagnose-api-breaking-changes` would not do: it skips the modules that `Earshot` re-exports.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

CLOSED = ("case ", "requirement ")


def facts(graph_file: Path) -> Iterator[str]:
    graph = json.loads(graph_file.read_text())
    names = {symbol["identifier"]["precise"]: ".".join(symbol["pathComponents"]) for symbol in graph["symbols"]}
    related = {(each["kind"], each["source"]) for each in graph["relationships"]}
    defaults = {each["target"] for each in graph["relationships"] if each["kind"] == "defaultImplementationOf"}
    for symbol in graph["symbols"]:
        precise = symbol["identifier"]["precise"]
        text = "".join(part["spelling"] for part in symbol["declarationFragments"])
        # To a caller, a constant and a property with only a getter are the same.
        text = re.sub(r"\bvar (.*) \{ get \}$", r"let \1", text).removesuffix(" { get set }")
        is_required = ("requirementOf", precise) in related and precise not in defaults
        yield f"{'.'.join(symbol['pathComponents'][:-1])} | {'requirement ' * is_required}{text}"
    for each in graph["relationships"]:
        if each["kind"] == "conformsTo" and each["source"] in names:
            protocol = names.get(each["target"]) or each["targetFallback"].split(".")[-1]
            if protocol not in ("SendableMetatype", "Copyable", "Escapable"):  # the compiler's version decides these
                yield f"{names[each['source']]} | conforms to {protocol}"


def breaks(recorded: set[str], current: set[str]) -> list[str]:
    """A new case breaks a caller's `switch`, and a new requirement a caller's conformance."""
    old_types = {fact.split(" | ")[0] for fact in recorded}
    added = [fact.split(" | ") for fact in current - recorded]
    closed = [f"added: {owner} | {text}" for owner, text in added if owner in old_types and text.startswith(CLOSED)]
    return sorted([f"gone or changed: {fact}" for fact in recorded - current] + closed)


graphs = Path(".build").glob("*-linux-*/symbolgraph/Earshot*.symbols.json")
public = {fact for graph in graphs if "Tests" not in graph.name for fact in facts(graph)}
if "--print" in sys.argv:
    print("\n".join(sorted(public)))
elif found := breaks(set(Path(__file__).with_name("api.txt").read_text().splitlines()), public):
    sys.exit("\n".join(["The public API breaks programs written for the last release:", *found]))
