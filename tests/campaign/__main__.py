import argparse
import json
import pickle
import signal
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.campaign.checks import violations
from tests.campaign.running import CARRIERS, EPISODES_A_LIFE, Campaign


def _keep(record, folder):
    (folder / "record.pickle").write_bytes(pickle.dumps(record))


def _keep_now_and_then(campaign, folder):
    """So that a long run can be looked into before it ends."""
    if (kills := campaign.counts["kills"]) and kills % 20 == 0:
        _keep(campaign.recorded(), folder)
        print(f"{kills} kills", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(
        "python -m tests.campaign", description="Kill Chaos often, and check its promises."
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--carrier", choices=CARRIERS, default="bridge", help="what carries the groups that are not on Feishu"
    )
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=1800, help="start no further life after this long")
    parser.add_argument("--episodes", type=float, default=EPISODES_A_LIFE, help="episodes a life, on average")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the home, the log and the record")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Else its `listen` would outlive it.
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        with Campaign(folder, options.seed, options.carrier) as campaign:
            progress = partial(_keep_now_and_then, campaign, folder)
            record = campaign.run(options.kills, options.seconds, options.episodes, progress)
        _keep(record, folder)
    found = violations(record)
    print(
        json.dumps(
            {"seed": options.seed, "carrier": options.carrier, "counts": record.counts, "violations": found}, indent=2
        )
    )
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
