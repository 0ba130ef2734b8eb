"""Decode bytes to text. If the encoding is ambiguous, the user chooses it from previews."""

import codecs
import math
import re
from contextlib import suppress

import charset_normalizer

from ..notes import AmbiguousInputError, Answer, quote

DEFAULT_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_OTHER_ENCODINGS = {
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp932": "Japanese",
    "cp949": "Korean",
    "cp1251": "Cyrillic",
    "cp1250": "Central European",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "cp850": "DOS",
    "mac_roman": "Old Mac",
}
# Python's codecs that are not character sets. Some take far more than linear time.
_NOT_ENCODINGS = ("punycode", "idna", "unicode-escape", "raw-unicode-escape", "undefined")
_NON_ASCII_SNIPPET = re.compile(rb"[^\r\n]{0,20}[\x80-\xff][^\r\n]{0,300}")


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text and its encoding: `encoding` if given, or else the library's choice from `DEFAULT_ENCODINGS`."""
    try:
        if encoding is None:
            # A table is not prose, so a one-byte sample turns off the library's scoring, and validity alone decides.
            match = charset_normalizer.from_bytes(
                data,
                steps=1,
                chunk_size=1,
                threshold=math.inf,
                cp_isolation=list(DEFAULT_ENCODINGS),
                preemptive_behaviour=False,
            ).best()
            if match is None:
                raise UnicodeError
            return str(match), match.encoding
        if codecs.lookup(encoding).name in _NOT_ENCODINGS:
            raise LookupError(encoding)
        return data.decode(encoding), encoding
    except (LookupError, ValueError) as error:
        name = quote(encoding) if encoding else "UTF-8, UTF-16 or Windows-1252"
        message = f"The file cannot be read as {name}. Pick another encoding, or save it as CSV or xlsx."
        raise AmbiguousInputError(message, "--encoding", preview_encodings(data)) from error


def preview_encodings(data: bytes) -> tuple[Answer, ...]:
    """Decode the first non-ASCII snippet in each encoding that is valid for the start of `data`."""
    head, answers = data[:200_000], []
    for encoding, name in _OTHER_ENCODINGS.items() if (snippet := _NON_ASCII_SNIPPET.search(head)) else ():
        with suppress(UnicodeError):
            codecs.getincrementaldecoder(encoding)().decode(head)
            preview = snippet[0].decode(encoding, "ignore")[:50] if snippet else ""
            answers.append(Answer(f"{name} ({encoding})", {"encoding": encoding}, preview))
    return tuple(answers)
