"""What a watched group's lines would come to: `python benchmarks/watching.py LINES.txt...`, one line a message.

It uses the manual, issues and source of the home in `CHAOS_HOME`. It asks no model and stores no report.
"""

import asyncio
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from chaos.app import App
from chaos.domain.messages import Chat, Message
from chaos.knowledge.intent.overheard import classify_overheard
from chaos.workflows.triage.overheard_reader import OverheardReader

GROUP = Chat("qq", "bot", "group", "benchmark")


def outcomes(lines: list[str], app: App, reader: OverheardReader) -> dict[str, int]:
    counts = Counter({"lines": len(lines)})
    for text in lines:
        heard = classify_overheard(text, lambda words: app.search.query(words).meaning)
        line, is_report = Message(GROUP, "", "", "", text, time.time()), heard in ("bug", "feature")
        counts["put to a model"] += is_report or heard == "question"
        counts["taken for reports"] += is_report
        counts["counted without a model"] += is_report and reader.counts_without_a_model(line)
    return dict(counts)


async def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    app = App.load()
    with closing(app.search):
        async with app.triage(app.repo_path) as triage:
            app.search.index_all()
            for file in map(Path, sys.argv[1:]):
                lines = list(filter(str.strip, file.read_text("utf-8").splitlines()))
                print(file.name, outcomes(lines, app, OverheardReader(triage)))


if __name__ == "__main__":
    asyncio.run(main())
