"""Escape untrusted text for the elements that Streamlit renders as Markdown."""

import re
import string

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
# Links, emoji, icons and arrows are detected after unescaping, so a word joiner is inserted to prevent a match.
_AUTO_FORMATTED = re.compile(r":(?!\s|$|\d\d\b)|@|www(?=\.)|[-<>~](?=[->=])", re.IGNORECASE)


def escape_markdown(text: str) -> str:
    joined = _AUTO_FORMATTED.sub("\\g<0>\u2060", " ".join(text.split()))
    return _PUNCTUATION.sub(r"\\\g<0>", joined)
