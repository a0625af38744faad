"""Chaos with leases and pauses between polls of two seconds, so that a test need not wait a minute for their end."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[2])

    from chaos.cli import main
    from chaos.platforms.bridge import adapter as bridge
    from chaos.store import outbox

    outbox.LEASE_SECONDS = bridge.BETWEEN_POLLS_SECONDS = 2
    main()
