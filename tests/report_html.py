"""Extract the visible text, table rows and answer sentence from a report's HTML."""

import re
from html import unescape


def extract_text(html):
    """Return the non-empty text nodes of the report's <article>, in document order."""
    article = re.search(r"<article.*</article>", html, re.DOTALL)[0]
    return [" ".join(unescape(node).split()) for node in re.split(r"<[^>]*>", article) if node.strip()]


def extract_table_rows(html):
    """Return the <td> cells of every table row, keyed by the row's first cell."""
    rows = (re.findall(r"<td>(.*?)</td>", row) for row in re.findall(r"<tr>(.*?)</tr>", html, re.DOTALL))
    return {unescape(cells[0]): [unescape(cell) for cell in cells[1:]] for cells in rows if cells}


def extract_answer(html):
    return unescape(re.search(r'<p class="answer">(.*?)</p>', html, re.DOTALL)[1])
