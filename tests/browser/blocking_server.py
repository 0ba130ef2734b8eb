"""Run `streamlit` with hooks that block a file read or a backtest, so that its progress stays on the page.

A hook blocks while its marker file exists in the working directory. It keeps calling the app's own progress callback,
through which Streamlit cancels the run.
"""

import time
from pathlib import Path

from streamlit.web import cli

from pages.widgets import progress

POLL_INTERVAL_SECONDS = 0.05
# Fixed, so that the estimate and the suggested refit interval do not depend on the machine's load.
REPORTED_ELAPSED_SECONDS = 2


def block_while_marked(task, callback):
    while Path(f"block-{task}").exists():
        time.sleep(POLL_INTERVAL_SECONDS)
        callback()


def install_hooks():
    report, use_cancellation_callback = progress.ProgressBar.report, progress.use_cancellation_callback

    def report_and_block(bar, model, fraction):
        def refresh_bar():
            bar._estimator._start_time = time.monotonic() - REPORTED_ELAPSED_SECONDS
            bar.refresh()

        report(bar, model, fraction)
        # Without completed work, there is no estimate of the remaining time.
        if bar._estimator.remaining_seconds and fraction < 1:
            block_while_marked(model, refresh_bar)

    def use_blocking_callback(callback):
        def call_and_block():
            callback()
            block_while_marked("read", callback)

        return use_cancellation_callback(call_and_block)

    progress.ProgressBar.report, progress.use_cancellation_callback = report_and_block, use_blocking_callback


if __name__ == "__main__":
    install_hooks()
    cli.main()
