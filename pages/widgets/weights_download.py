"""The prompt to download Chronos-2's weights when a recipe needs them."""

import streamlit as st

from core.models import is_pretrained
from core.models.pretrained import weights
from core.utils.errors import Refusal

from ..session.state import get_session
from .markdown import escape_markdown


def render_download_prompt() -> None:
    recipe = get_session().recipe
    if not any(map(is_pretrained, [*recipe.referenced_models, get_session().shown_model])) or not weights.can_download(
        recipe.revision
    ):
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.write("Chronos-2 needs its weights, once, from huggingface.co. Your data stays on this computer.")
        is_clicked = st.button(f"Download {weights.MEGABYTES} MB", type="primary", icon=":material/download:")
    if is_clicked:
        bar = st.progress(0.0, "Connecting")

        def report_progress(fraction: float) -> None:
            bar.progress(fraction, f"{fraction * weights.MEGABYTES:.0f} of {weights.MEGABYTES} MB")

        try:
            weights.download_weights(recipe.revision, report_progress)
        except Refusal as refusal:
            bar.warning(escape_markdown(str(refusal)))
        else:
            st.rerun()
