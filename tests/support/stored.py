"""Files as each release of Thew stored them. tools/make_stored_files.py made them."""

from pathlib import Path

STORED = Path(__file__).resolve().parents[1] / "stored" / "1"
SECOND = STORED.with_name("2")
RELEASES = STORED, SECOND


def lacks(found, stored, place=""):
    """The places in `stored` whose values are not in `found`, which may have gained keys since."""
    if isinstance(stored, dict) and isinstance(found, dict):
        pairs = [(found.get(key, ...), value, f"{place}.{key}".lstrip(".")) for key, value in stored.items()]
    elif isinstance(stored, list) and isinstance(found, list) and len(stored) == len(found):
        pairs = [(*pair, f"{place}[{index}]") for index, pair in enumerate(zip(found, stored, strict=True))]
    else:
        return [] if found == stored else [place]
    return [each for pair in pairs for each in lacks(*pair)]
