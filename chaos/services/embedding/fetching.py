"""The only code that downloads the built-in model. `init` and the set-up script call it."""

import hashlib
import os
from pathlib import Path

from chaos.config.home import Home
from chaos.config.loading import read_env_file
from chaos.domain.text import clip
from chaos.services.embedding.embedder import REPOSITORY, REVISION, EmbeddingError
from chaos.services.embedding.files import CONFIG, TOKENIZER, WEIGHTS, cached_folder, missing_files

PROBE_SECONDS = 5
SHA256 = {
    CONFIG: "de948b0bdc6f356afad7a84b276d8dd7e7fe10fb9add1bb5e610621c28e41ebc",
    TOKENIZER: "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
    WEIGHTS: "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
}
"""A mirror may serve other bytes under the pinned revision."""


def fetch(home: Home) -> Path:
    """Download the files that the cache lacks, with progress on standard error. A full cache needs no network."""
    folder = cached_folder()
    if missing := missing_files(folder):
        # The library reads this from the environment only, but people expect `.env` to hold every setting.
        endpoint = os.environ.get("HF_ENDPOINT") or read_env_file(home).get("HF_ENDPOINT") or "https://huggingface.co"
        try:
            _download(missing, endpoint.rstrip("/"))
        except Exception as error:  # The library and its HTTP client each raise their own.
            cause = clip(str(error).strip().partition("\n")[0], 200) or type(error).__name__
            raise EmbeddingError(f"{endpoint}: {cause}") from None
    return folder


def _download(names: list[str], endpoint: str) -> None:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    constants.HF_HUB_DISABLE_TELEMETRY = True
    # Xet fetches from Hugging Face's own host, which someone who needs a mirror cannot reach.
    constants.HF_HUB_DISABLE_XET = True
    # A download retries for minutes where the hub cannot be reached, so one quick request goes first.
    # The model is public, and a mirror must not be sent the user's token.
    url = hf_hub_url(REPOSITORY, names[0], revision=REVISION, endpoint=endpoint)
    get_hf_file_metadata(url, token=False, timeout=PROBE_SECONDS, endpoint=endpoint)
    for name in names:
        path = Path(hf_hub_download(REPOSITORY, name, revision=REVISION, endpoint=endpoint, token=False))
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if digest != SHA256[name]:
            path.resolve().unlink()
            path.unlink(missing_ok=True)
            raise EmbeddingError(f"its {name} is not the pinned file, and was deleted")
