"""Files as this version of Thew stored them. tools/make_stored_files.py made them."""

from pathlib import Path

STORED = Path(__file__).resolve().parents[1] / "stored" / "1"
