"""The zip package that a Word or Excel file is."""

import io
import posixpath
import zipfile
from collections.abc import Mapping
from xml.etree.ElementTree import Element, fromstring

from chaos.domain.errors import ChaosError
from chaos.knowledge.memory.entries import MAX_FILE_BYTES

# Both the old formats and a new file with a password are stored in this container.
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
# "Strict Open XML" is the same markup under other namespaces.
_STRICT = {
    b"purl.oclc.org/ooxml/wordprocessingml/main": b"schemas.openxmlformats.org/wordprocessingml/2006/main",
    b"purl.oclc.org/ooxml/officeDocument/math": b"schemas.openxmlformats.org/officeDocument/2006/math",
}


class Package:
    """The parts of an Office file that is neither encrypted nor too large."""

    def __init__(self, data: bytes, suffix: str) -> None:
        if data.startswith(_COMPOUND_FILE):
            if "EncryptedPackage".encode("utf-16-le") in data:
                raise ChaosError("The file is encrypted. Save a copy without the password.")
            raise ChaosError(
                f"The file is in an old Office format, whatever its name. Open it and save it as {suffix}."
            )
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        # zipfile hands over no more of a part than the size that it declares.
        if sum(part.file_size for part in self._zip.infolist()) > MAX_FILE_BYTES:
            raise ChaosError(f"The file unpacks to more than the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")
        self.names = set(self._zip.namelist())

    def xml(self, name: str) -> Element:
        """A part that is missing reads as an empty one."""
        data = self._zip.read(name) if name in self.names else b"<missing/>"
        for strict, usual in _STRICT.items():
            data = data.replace(strict, usual)
        return fromstring(data)

    def related(self, part: str, kind: str, usual_name: str) -> str:
        """The name of the part that another one, or the package itself, refers to as its `styles` or the like."""
        folder, name = posixpath.split(part)
        for link in self.xml(posixpath.join(folder, "_rels", f"{name}.rels")):
            target = posixpath.normpath(posixpath.join("/", folder, link.get("Target", ""))).lstrip("/")
            if link.get("Type", "").endswith(f"/{kind}") and target in self.names:
                return target
        return usual_name

    def with_parts(self, changed: Mapping[str, bytes | None]) -> io.BytesIO:
        """A copy in which these parts, where it has them, are replaced, or left out for None."""
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as package:
            for name in self.names:
                if (data := changed[name] if name in changed else self._zip.read(name)) is not None:
                    package.writestr(name, data)
        return copy
