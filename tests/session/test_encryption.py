import pytest

from core import Refusal
from core.session.encryption import decrypt_bytes, encrypt_bytes, generate_key

DATA = b"day,sales\n" + b"2024-01-01,7\n" * 1_000
KEY = generate_key()


def test_decryption_round_trips_and_requires_the_key():
    ciphertext = encrypt_bytes(DATA, KEY)
    assert (decrypt_bytes(ciphertext, KEY), decrypt_bytes(encrypt_bytes(b"", KEY), KEY)) == (DATA, b"")
    assert len(ciphertext.text) < len(DATA) / 10
    with pytest.raises(Refusal, match="damaged"):
        decrypt_bytes(ciphertext, generate_key())


@pytest.mark.parametrize(("size", "message"), [(10, "damaged"), (10**12, "over the limit")])
def test_an_incorrect_size_is_refused(size, message):
    with pytest.raises(Refusal, match=message):
        decrypt_bytes(encrypt_bytes(DATA, KEY).model_copy(update={"size": size}), KEY)
