"""The XML formats: XMLBIF 0.3, and GeNIe's XDSL."""

from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

import numpy as np

from bayesift._errors import InputError, quoted
from bayesift._types import Floats
from bayesift.network._declared import Declared, error_at
from bayesift.network._nodes import check_cells

MAX_DEPTH = 100


@dataclass(slots=True)
class _Element:
    """Tags and attributes' names are in lower case, since writers of XMLBIF differ in that."""

    tag: str
    attributes: dict[str, str]
    place: tuple[int, int]
    children: list["_Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> list["_Element"]:
        return [child for child in self.children if child.tag in tags]

    def one(self, tag: str) -> "_Element":
        if len(found := self.all(tag)) != 1:
            self.refuse(f"<{self.tag}> needs one <{tag}>, but has {len(found)}")
        return found[0]

    def id(self) -> str:
        if "id" not in self.attributes:
            self.refuse(f"<{self.tag}> has no id")
        return self.attributes["id"]

    def numbers(self) -> Floats:
        try:
            return np.array(self.text.split(), dtype=np.float64)
        except ValueError as error:
            self.refuse(str(error)[:100])

    def refuse(self, message: str) -> NoReturn:
        raise error_at(self.place, message) from None


def read_xml(content: bytes) -> list[Declared]:
    root = _parse(content)
    if root.tag == "bif":
        return _from_xmlbif(root.one("network"))
    if root.tag != "smile":
        root.refuse(f"the root is {quoted(root.tag)}, where XMLBIF has 'BIF' and XDSL 'smile'")
    for element in root.all("dynamic"):
        element.refuse("dynamic networks are not supported; unroll the network first")
    declared = [_from_xdsl(node) for node in root.one("nodes").children]
    if any(len(node.parents) > 1 for node in declared):
        _refuse_agrum(root)
    return declared


def _refuse_agrum(root: _Element) -> None:
    """aGrUM 3.3 varies the first parent fastest, and GeNIe the last. Nothing else shows which."""
    for extensions in root.all("extensions"):
        for genie in extensions.all("genie"):
            if genie.attributes.get("app", "").startswith("aGrUM"):
                genie.refuse("aGrUM orders XDSL tables unlike GeNIe; save the network as BIF")


def _from_xmlbif(network: _Element) -> list[Declared]:
    states = {}
    for variable in network.all("variable"):
        if (kind := variable.attributes.get("type", "nature").lower()) not in ("nature", "chance"):
            variable.refuse(f"{quoted(kind)} nodes are not supported")
        if (name := variable.one("name").text) in states:
            variable.refuse(f"node {quoted(name)} is declared twice")
        if not (outcomes := variable.all("outcome")):
            variable.refuse(f"node {quoted(name)} has no <outcome>; only XMLBIF 0.3 is supported")
        states[name] = variable, [outcome.text for outcome in outcomes]
    declared = {}
    for definition in network.all("definition", "probability"):
        name, table = definition.one("for").text, definition.one("table")
        if name not in states:
            definition.refuse(f"node {quoted(name)} is not declared")
        if name in declared:
            definition.refuse(f"node {quoted(name)} has a second table")
        parents = [given.text for given in definition.all("given")]
        declared[name] = Declared(name, states[name][1], parents, table.numbers(), table.place)
    for name, (variable, _) in states.items():
        if name not in declared:
            variable.refuse(f"node {quoted(name)} has no table")
    return [declared[name] for name in states]


def _from_xdsl(node: _Element) -> Declared:
    if node.tag not in ("cpt", "deterministic"):
        kind = {"noisymax": "noisy-max", "noisyadder": "noisy-adder"}.get(node.tag, node.tag)
        node.refuse(f"{quoted(kind)} nodes are not supported")
    states = [state.id() for state in node.all("state")]
    parents = [name for element in node.all("parents") for name in element.text.split()]
    if node.tag == "cpt":
        table = node.one("probabilities")
        return Declared(node.id(), states, parents, table.numbers(), table.place)
    results = node.one("resultingstates")
    names = results.text.split()
    if strangers := set(names) - set(states):
        results.refuse(f"node {quoted(node.id())} has no state {quoted(min(strangers))}")
    check_cells(node.id(), (len(names), len(states)))
    is_result = np.array(names, dtype=object)[:, None] == np.array(states, dtype=object)
    return Declared(node.id(), states, parents, is_result.ravel().astype(float), results.place)


def _parse(content: bytes) -> _Element:
    parser = expat.ParserCreate()
    path = [_Element("document", {}, (1, 1))]

    def place() -> tuple[int, int]:
        return parser.CurrentLineNumber, parser.CurrentColumnNumber + 1

    def enter(tag: str, attributes: dict[str, str]) -> None:
        lowered = {name.lower(): value for name, value in attributes.items()}
        element = _Element(tag.lower(), lowered, place())
        if len(path) > MAX_DEPTH:
            element.refuse(f"elements are nested more than {MAX_DEPTH} deep")
        path[-1].children.append(element)
        path.append(element)

    def refuse_entity(name: str, *_: object) -> None:
        raise error_at(
            place(), f"the XML entity {quoted(name)} is refused; write its text in place"
        )

    parser.StartElementHandler = enter
    parser.EndElementHandler = lambda _: path.pop()
    parser.CharacterDataHandler = lambda text: path[-1].pieces.append(text)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise error_at((error.lineno, error.offset + 1), expat.ErrorString(error.code)) from None
    except InputError:
        raise
    except (LookupError, ValueError) as error:
        raise error_at(place(), f"{error}; save the file as UTF-8") from None
    return path[0].children[0]
