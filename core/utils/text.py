"""String helpers for building sentences."""

from collections.abc import Sequence


def join_words(texts: Sequence[str], max_items: int | None = None) -> str:
    """Join `texts` as "a, b and c", or as "a, b and 5 more" if there are more than `max_items`."""
    if max_items is not None and len(texts) > max_items:
        texts = [*texts[:max_items], f"{len(texts) - max_items:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def capitalize_first(text: str) -> str:
    """Capitalize the first letter, unless the second is uppercase, as in sMAPE."""
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]
