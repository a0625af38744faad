import argparse
import json
import pickle
import signal
import sys
import tempfile
from pathlib import Path

from tests.campaign.checks import violations
from tests.campaign.running import Campaign


def main():
    parser = argparse.ArgumentParser(
        "python -m tests.campaign", description="Kill Chaos often, and check its promises."
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=1800, help="start no further life after this long")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the home, the log and the record")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Else its `listen` would outlive it.
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        with Campaign(folder, options.seed) as campaign:
            record = campaign.run(options.kills, options.seconds)
        (folder / "record.pickle").write_bytes(pickle.dumps(record))
    found = violations(record)
    print(json.dumps({"seed": options.seed, "counts": record.counts, "violations": found}, indent=2))
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
