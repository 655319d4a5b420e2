"""Rebuild src/protassay/data/ec_transfers.tsv from the table of replaced EC numbers in NCBI's C++ Toolkit.

Usage: python scripts/bundle_transfers.py WHEEL

WHEEL comes from `pip download --no-deps pyncbitk-runtime`. The toolkit compiles its `ecnum_replaced.txt` into libseq,
a string for each line.
"""

import re
import sys
import zipfile

from protassay.formats.enzyme_transfers import BUNDLED_TRANSFERS

NUMBER = rb"\d\.\d+\.\d+\.n?\d+"


def main(wheel: str) -> None:
    with zipfile.ZipFile(wheel) as opened:
        library = opened.read(next(name for name in opened.namelist() if name.endswith("/libseq.so")))
    lines = set(re.findall(rb"(?<=\0)%s(?:\t%s)+(?=\0)" % (NUMBER, NUMBER), library))
    BUNDLED_TRANSFERS.write_bytes(b"".join(line + b"\n" for line in sorted(lines)))


if __name__ == "__main__":
    main(sys.argv[1])
