"""Compress and encrypt what a browser stores on disk."""

import hmac

import pyarrow as pa
from cryptography.fernet import Fernet, InvalidToken
from pydantic import NonNegativeInt

from ..io.limits import check_file_size
from ..utils.errors import Refusal
from ..utils.types import FrozenModel

_PSEUDONYM_LENGTH = 16


class Ciphertext(FrozenModel):
    size: NonNegativeInt  # of the plaintext
    text: str


def generate_key() -> str:
    return Fernet.generate_key().decode()


def encrypt_bytes(data: bytes, key: str) -> Ciphertext:
    return Ciphertext(size=len(data), text=Fernet(key).encrypt(pa.compress(data, "zstd", asbytes=True)))


def decrypt_bytes(ciphertext: Ciphertext, key: str) -> bytes:
    check_file_size(ciphertext.size)
    try:
        return bytes(pa.decompress(Fernet(key).decrypt(ciphertext.text), ciphertext.size, "zstd", asbytes=True))
    except (InvalidToken, ValueError, OSError) as error:
        raise Refusal("The copy that the browser kept is damaged.") from error


def compute_pseudonym(text: str, key: str) -> str:
    """Return an identifier for `text`. Unlike a plain hash, it cannot confirm a guess of `text` without `key`."""
    return hmac.new(key.encode(), text.encode(), "sha256").hexdigest()[:_PSEUDONYM_LENGTH]
