"""Whether a message continues a report that was withheld as a possible vulnerability. No I/O."""

from collections.abc import Sequence

from chaos.agent.phrases import may_continue_a_report
from chaos.domain.requests import PRIVATE, Request
from chaos.knowledge.search.symptoms import share_a_part

WITHHELD_SECONDS = 3600


def continues_withheld(text: str, at: float, requests: Sequence[Request], overheard: str = "") -> bool:
    """`requests` are the sender's, newest first. `overheard` is a vulnerability that they told the group lately.

    The steps of an exploit read like an ordinary bug. So it is enough to name the same part of the product, or to open
    like a detail before anything else is reported. The same symptom is not enough.
    """
    lately = [each for each in requests if each.created_at > at - WITHHELD_SECONDS]
    withheld = [overheard, *(each.report.gist for each in lately if each.state in PRIVATE)]
    is_next = bool(overheard or (lately and lately[0].state in PRIVATE))
    is_detail = is_next and may_continue_a_report(text[:2000])
    return is_detail or any(share_a_part(text, each) for each in withheld if each)
