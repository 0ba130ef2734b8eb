"""The minimal Streamlit page that the app is compared with: one slider and one plotly chart."""

import os

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

table = st.cache_resource(pd.read_csv)(os.environ["SERIES"], index_col=0, parse_dates=True)
cutoff = st.slider("Cutoff", 0, len(table) - 1, len(table) // 2)
figure = go.Figure(go.Scatter(x=table.index, y=table.iloc[:, 0], mode="lines"))
figure.add_shape(type="line", x0=table.index[cutoff], x1=table.index[cutoff], y0=0, y1=1, yref="paper")
st.plotly_chart(figure.update_layout(title=f"Cutoff {cutoff}"), key="chart")
