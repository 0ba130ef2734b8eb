"""The state of one browser tab's work, without Streamlit."""
