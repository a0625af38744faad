"""The zip package that a Word or Excel file is."""

import io
import zipfile

from chaos.domain.errors import ChaosError
from chaos.knowledge.memory.entries import MAX_FILE_BYTES

# Both the old formats and a new file with a password are stored in this container.
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")


def checked_package(data: bytes, suffix: str) -> io.BytesIO:
    if data.startswith(_COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise ChaosError("The file is encrypted. Save a copy without the password.")
        raise ChaosError(f"The file is in an old Office format, whatever its name. Open it and save it as {suffix}.")
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        # zipfile hands over no more of a part than the size that it declares.
        if sum(part.file_size for part in package.infolist()) > MAX_FILE_BYTES:
            raise ChaosError(f"The file unpacks to more than the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")
    return io.BytesIO(data)
