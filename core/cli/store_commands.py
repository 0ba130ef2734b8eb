"""The subcommands that act on the store of shared reports."""

from argparse import Namespace

from ..utils.storage_paths import get_data_directory
from .commands import print_message
lazy from ..sharing.backup import create_backup, restore_backup
lazy from ..sharing.store import SnapshotStore


def backup(options: Namespace) -> None:
    """Write a verified copy of the shared reports in HINDCAST_DATA to FILE."""
    store = SnapshotStore(get_data_directory())
    result = create_backup(store, options.file, options.skip_damaged)
    print_message(f"Backed up {_format_report_count(result.report_count)} from {store.path} to {options.file}.")
    _print_damaged_count(result.damaged_count)


def restore(options: Namespace) -> None:
    """Verify the backup FILE, and add its reports to those in HINDCAST_DATA."""
    store = SnapshotStore(get_data_directory())
    result = restore_backup(store, options.file, options.skip_damaged)
    if result.corrupt_store_path:
        print_message(f"The store was damaged, and is kept as {result.corrupt_store_path}.")
    print_message(
        f"Restored {_format_report_count(result.restored_count)} from {options.file} to {store.path}, "
        f"which holds {result.total_count:,}."
    )
    _print_damaged_count(result.damaged_count)


def _print_damaged_count(damaged_count: int) -> None:
    if damaged_count:
        print_message(f"Skipped {_format_report_count(damaged_count)} as damaged.")


def _format_report_count(report_count: int) -> str:
    return f"{report_count:,} report{'s' * (report_count != 1)}"
