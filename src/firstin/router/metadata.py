"""A record's `xmlmetadata`: find the hashes in it, and put the match into it."""

import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from lxml import etree

from firstin.router.model import MATCH_FIELD, BadRecord

# The text is already decoded, so an encoding that it declares no longer applies.
_PARSER = etree.XMLParser(
    encoding="utf-8", resolve_entities=False, load_dtd=False, no_network=True, huge_tree=True, strip_cdata=False
)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # XML 1.0, section 2.2


def parse(xml: object) -> Any:
    if not isinstance(xml, str):
        raise BadRecord('bad XML: "xmlmetadata" must be text')
    try:
        return etree.fromstring(xml.lstrip().encode("utf-8", "surrogatepass"), _PARSER)
    except etree.XMLSyntaxError as error:
        raise BadRecord(f"bad XML: {error.msg}") from None


def find_hashes(root: Any, steps: Sequence[str]) -> list[str]:
    """The text at the field path, once for each part; nothing if no part has any."""
    if len(steps) > 1 and root.tag.rpartition("}")[2] == steps[0] and root.find("{*}" + steps[0]) is None:
        steps = steps[1:]
    elements, has_gap = [root], False
    for step in steps:
        found = []
        for element in elements:
            _refuse_entities(element)
            children = list(element.iterchildren("{*}" + step))
            has_gap |= not children
            found += children
        elements = found
    hashes = []
    for element in elements:
        _refuse_entities(element)
        hashes.append(("".join(element.itertext()) if len(element) else element.text or "").strip())
    if not any(hashes):
        return []
    if has_gap or not all(hashes):
        raise BadRecord(f"missing hash: a part has nothing at {'/'.join(steps)}, and all parts count")
    return hashes


def _refuse_entities(element: Any) -> None:
    # Unexpanded, an entity here could stand for a further part, or for the end of a hash.
    for entity in element.iterchildren(etree.Entity):
        raise BadRecord(f"bad XML: the hash depends on the entity {entity.text}, and entities are not expanded")


def with_match(xml: str, match: Mapping[str, str | None] | None) -> str:
    """The XML with this match as the root's last child, in place of any match from an earlier pass."""
    root = parse(xml)
    earlier = list(root.iterchildren("{*}" + MATCH_FIELD))
    if not earlier and match is None:
        return xml
    added = "" if match is None else _match_element(match)
    if not earlier and root.getnext() is None and not xml.rstrip().endswith("/>"):
        # The text ends with the root's end tag, so all of it can stay as it was written.
        end = xml.rindex("</")
        return xml[:end] + added + xml[end:]
    for element in earlier:
        element.tag = MATCH_FIELD + ".earlier"
    etree.strip_elements(root, MATCH_FIELD + ".earlier", with_tail=False)
    if added:
        root.append(parse(added))
    declaration = re.match(r"\s*<\?xml\s[^>]*>\s*", xml)
    return (declaration[0] if declaration else "") + str(etree.tostring(root.getroottree(), encoding="unicode"))


def _match_element(match: Mapping[str, str | None]) -> str:
    fields = "".join(f"<{name}>{_text(value)}</{name}>" if value else f"<{name}/>" for name, value in match.items())
    return f"<{MATCH_FIELD}>{fields}</{MATCH_FIELD}>"


def _text(value: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", escape(value, quote=False)).replace("\r", "&#13;")
