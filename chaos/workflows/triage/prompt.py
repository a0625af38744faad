"""The opening of a triage run. The system prompt varies only with the manual, so that providers can cache it."""

import time
from dataclasses import replace
from typing import Any

from chaos.config.wording import Wording
from chaos.domain.issue_status import PENDING
from chaos.domain.text import clip, estimate_tokens, shorten
from chaos.domain.turns import Turn
from chaos.workflows.triage.case import Case

MESSAGE_CHARACTERS = 12_000
QUOTE_CHARACTERS = 4_000
FILES_CHARACTERS = 12_000
TURNS_TOKENS = 3_000


def opening(wording: Wording, case: Case, with_images: bool, product: str) -> list[dict[str, Any]]:
    """Earlier turns are quoted as text: replayed as assistant messages, they would need their reasoning too."""
    message, context = case.message, case.context
    files = [file for file in message.attachments if file.kind == "text"]
    shown = {request_id for turn in context.turns for request_id in turn.record.offered}
    text = wording.render(
        "prompts/message.md",
        product=product,
        now=time.time(),
        release=case.latest_release,
        problems=case.evidence.problems,
        skills=case.evidence.skills,
        found=case.found,
        by_meaning=case.evidence.by_meaning,
        turns=_latest(context.turns),
        group=[replace(turn, text=shorten(turn.text, 400), reply=clip(turn.reply, 300)) for turn in context.group],
        other=context.other in context.group and context.group.index(context.other) + 1,
        sender=message.sender_id,
        news=context.news,
        follows=[each.topic for each in context.follows if not each.topic.startswith(PENDING)][:5],
        request=context.subject,
        draft=context.open_draft,
        other_drafts=[each for each in context.open_requests if each != context.subject and each.id in shown][:3],
        forms=case.forms.for_model,
        context=shorten(message.context, QUOTE_CHARACTERS),
        quote=shorten(message.quote, QUOTE_CHARACTERS),
        quote_is_own=message.quote_is_own,
        files=[replace(file, content=shorten(file.content, FILES_CHARACTERS // len(files))) for file in files],
        has_others_files=not all(file.is_own for file in message.attachments),
        pictures=[shorten(each, FILES_CHARACTERS // len(message.recognised)) for each in message.recognised],
        unseen_images=message.has_pictures and not with_images,
        has_unreadable=any(file.kind == "unreadable" for file in message.attachments),
        text=shorten(message.text, MESSAGE_CHARACTERS),
        language=case.language,
    )
    images = [{"type": "image_url", "image_url": {"url": url}} for url in message.images if with_images]
    listed = wording.render("prompts/contents.md", contents=case.contents) if case.contents.lines else ""
    return [
        {"role": "system", "content": f"{wording.render('prompts/system.md')}\n\n{listed}".strip()},
        {"role": "user", "content": [{"type": "text", "text": text}, *images] if images else text},
    ]


def _latest(turns: tuple[Turn, ...]) -> list[Turn]:
    kept: list[Turn] = []
    spent = 0
    for turn in reversed(turns):
        short = replace(turn, text=shorten(turn.text, 1500), reply=clip(turn.reply, 800))
        spent += estimate_tokens(short.text + short.reply)
        if spent > TURNS_TOKENS:
            break
        kept.insert(0, short)
    return kept
