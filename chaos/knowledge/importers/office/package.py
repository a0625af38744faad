"""The zip package that a Word or Excel file is."""

import io
import posixpath
import re
import zipfile
from collections.abc import Mapping

from lxml import etree

from chaos.domain.errors import ChaosError
from chaos.knowledge.memory.entries import MAX_FILE_BYTES

Element = etree._Element

# Both the old formats and a new file with a password are stored in this container.
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
# "Strict Open XML" is the same markup under another namespace.
_STRICT = b"purl.oclc.org/ooxml/wordprocessingml/main", b"schemas.openxmlformats.org/wordprocessingml/2006/main"


class Package:
    """The parts of an Office file that is neither encrypted nor too large."""

    def __init__(self, data: bytes, suffix: str) -> None:
        if data.startswith(_COMPOUND_FILE):
            if "EncryptedPackage".encode("utf-16-le") in data:
                raise ChaosError("The file is encrypted. Save a copy without the password.")
            raise ChaosError(f"The file is in an old Office format, whatever its name. Save it as {suffix}.")
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        # zipfile hands over no more of a part than the size that it declares.
        if sum(part.file_size for part in self._zip.infolist()) > MAX_FILE_BYTES:
            raise ChaosError(f"The file unpacks to more than the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")
        self.names = set(self._zip.namelist())

    def xml(self, name: str) -> Element:
        """A part that is missing reads as an empty one."""
        data = self._zip.read(name) if name in self.names else b"<missing/>"
        return etree.fromstring(data.replace(*_STRICT), etree.XMLParser(resolve_entities=False, remove_comments=True))

    def related(self, part: str, kind: str, usual_name: str) -> str:
        """The name of the part that another one, or the package itself, refers to as its `styles` or the like."""
        folder, name = posixpath.split(part)
        for link in self.xml(posixpath.join(folder, "_rels", f"{name}.rels")):
            target = posixpath.normpath(posixpath.join("/", folder, link.get("Target", ""))).lstrip("/")
            if link.get("Type", "").endswith(f"/{kind}") and target in self.names:
                return target
        return posixpath.join(folder, usual_name)

    def copy_with(self, parts: Mapping[str, Element], others: str) -> bytes:
        """A package of these parts, as far as this one has them, and of the others whose names match a pattern."""
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as package:
            for name in self.names:
                if name in parts or re.fullmatch(others, name):
                    package.writestr(name, etree.tostring(parts[name]) if name in parts else self._zip.read(name))
        return copy.getvalue()
