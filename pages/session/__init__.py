"""Connects `core.session` to Streamlit's session state, the URL and the browser's storage."""
