"""Read what surrounds a message."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from chaos.config.settings import Settings
from chaos.domain.choices import CODE, asks_for_draft, is_bare_answer, worded_choices
from chaos.domain.context import Context, Follower, News, TrackerState
from chaos.domain.issue_status import PENDING, issue_numbers
from chaos.domain.messages import Message
from chaos.domain.requests import FILING, Request, State, has_lapsed
from chaos.domain.turns import Turn, TurnRecord
from chaos.knowledge.search.substance import is_echo, points_back
from chaos.store.followers import Followers
from chaos.store.fresh_starts import FreshStarts
from chaos.store.ledger import Ledger
from chaos.store.messages import MessageTable
from chaos.store.outbox import Outbox
from chaos.store.problems import ProblemTable

CONTEXT_SECONDS = 7 * 24 * 3600
CONTEXT_TURNS = 10
RECENT_SECONDS = 3600
TOPICAL_SECONDS = 24 * 3600
GROUP_TURNS = 4
_GROUP_TURNS_READ = 20

_DROPPED = (State.CANCELLED, State.EXPIRED, State.ABANDONED, State.RELEASED)
_UNSETTLED = (State.OFFERED, *FILING)


@dataclass(frozen=True)
class ContextReader:
    """Makes all the database reads that answering a message needs, but for the search."""

    settings: Settings
    messages: MessageTable
    ledger: Ledger
    outbox: Outbox
    followers: Followers
    fresh_starts: FreshStarts
    problems: ProblemTable

    def read(self, message: Message) -> Context:
        """What came before the sender last started over is left out, unless they quote it."""
        now, start = time.time(), self.fresh_starts.latest(message)
        since = max(now - CONTEXT_SECONDS, start.asked_at)
        ids = self.ledger.ids_of(message.chat.key, message.sender_id)
        own, quoted = self.ledger.sound(ids), self._quoted(message)
        turns = self.messages.turns(message.conversation, since, CONTEXT_TURNS)
        in_group = self._in_group(message, max(now - RECENT_SECONDS, start.asked_at))
        if not turns and in_group and _only_continues(message.text):
            # Where there are threads, a message outside one starts a conversation, yet may answer the sender's last.
            turns = [turn for turn in in_group if turn.sender_id == message.sender_id]
        conversations = {message.conversation, *(turn.conversation for turn in turns)}
        subject = _subject(message, quoted, own, now, conversations)
        if subject and subject.created_at < start.done_at and not quoted:
            subject = None
        group = [turn for turn in in_group if turn.sender_id != message.sender_id and turn.intent != "chatter"]
        other = _other(message, group, quoted, turns)
        problem = self.problems.of_message(message.chat.key, other.message_id) if other else None
        others = [turn for turn in group if turn.conversation != message.conversation][-GROUP_TURNS:]
        follows = self.followers.of(message.chat.key, message.sender)
        followers = [*self.followers.lately_in(message.chat.key), *(each for each in follows if each.told)]
        told = self._news(followers, now - CONTEXT_SECONDS if not message.quote else 0)
        quoted_news = None if quoted else _quoted_news(message, told)
        news = quoted_news or _unanswered_news(message, told, follows, own, since)
        is_chaos = bool(quoted or quoted_news)
        latest_at, latest = self.messages.latest_turn(message) if own else (0.0, TurnRecord())
        asked = (turn.record.asked for turn in reversed(turns) if turn.intent != "chatter")
        is_latest = not (news and news.at > latest_at) and not self._quotes_something_else(message)
        offered = [each.id for each in own if each.id in latest.offered and each.origin.conversation in conversations]
        return Context(
            self._as_meant(message, [*turns, *in_group], group, is_chaos, has_started_over=bool(start.done_at)),
            *(tuple(turns), tuple(own), tuple(ids), quoted, subject),
            offered=(quoted.id,) if quoted else tuple(offered) if is_latest else (),
            asked="" if latest.offered and not latest.asked else next(asked, ""),
            group=tuple(turn for turn in others if not self._is_withheld(message, turn)),
            other=other,
            others_request=self._request_of(message, other) if other else None,
            others_issue=problem.issue if problem else "",
            news=news,
            quotes_news=quoted_news is not None,
            quoted_issues=() if quoted else tuple(issue_numbers(message.quote[:2000])),
            follows=tuple(follows),
            topical=_topical(told, followers, now),
        )

    def tracker_state(self, context: Context) -> TrackerState:
        settings, chat = self.settings, context.message.chat
        return TrackerState(
            can_offer=settings.offers_filing(chat) or settings.may_summon(context.message),
            can_follow=bool(settings.target_repo) and chat.capabilities.is_reachable,
            subject=context.subject and self.ledger.get(context.subject.id),
            others_request=context.others_request and self.ledger.get(context.others_request.id),
            being_filed=tuple(PENDING + request.id for request in self.ledger.in_states(FILING)),
            has_maintainers=bool(settings.maintainers_chat) and chat.capabilities.can_publish,
            writes_to=settings.target_repo if settings.offers_filing(chat) else None,
        )

    def _as_meant(
        self, message: Message, turns: Sequence[Turn], group: Sequence[Turn], quotes_chaos: bool, has_started_over: bool
    ) -> Message:
        """In its conversation's language, and with a quote that reports nothing new moved to its context."""
        context = "" if has_started_over else message.context
        message = replace(message, context=context, conversation_language=self.messages.language_for(message))
        if not message.quote:
            return message
        # A bridge may not say whose a quote is, but Chaos knows what it was told.
        if any(message.quote in turn.own for turn in turns if turn.sender_id == message.sender_id):
            message = replace(message, quote_is_own=True)
        # What someone else reported has had its answer. A preview repeats its reporter's own words.
        is_answered = not message.quote_is_own and (
            _is_quoted(message.quote, (text for turn in group for text in (turn.text, turn.reply)), 4)
            or _is_quoted(message.quote, self.outbox.latest_texts(message.conversation), 16)
        )
        if quotes_chaos or is_answered:
            return replace(message, quote="", context=f"{context}\n{message.quote}".strip())
        return message

    def _quotes_something_else(self, message: Message) -> bool:
        """Whether it quotes anything but what Chaos has just said."""
        quote = message.quote
        return bool(quote) and not _is_quoted(quote, self.outbox.latest_texts(message.conversation)[:2], 4)

    def _news(self, followers: Sequence[Follower], since: float) -> list[News]:
        """Newest first. Where a group has no threads, one notice serves all who follow the issue."""
        conversations = {each.origin.conversation for each in followers}
        return sorted((news for each in conversations for news in self.outbox.news(each, since)), key=lambda n: -n.at)

    def _in_group(self, message: Message, since: float) -> list[Turn]:
        is_group = message.chat.type == "group"
        return self.messages.turns_in_chat(message.chat.key, since, _GROUP_TURNS_READ) if is_group else []

    def _is_withheld(self, message: Message, turn: Turn) -> bool:
        """A model must not carry a vulnerability into someone else's draft."""
        return self.ledger.has_withheld(message.chat.key, turn.sender_id, turn.at - RECENT_SECONDS)

    def _request_of(self, message: Message, turn: Turn) -> Request | None:
        theirs = self.ledger.of(message.chat.key, turn.sender_id)
        return next((request for request in theirs if request.origin.message_id == turn.message_id), None)

    def _quoted(self, message: Message) -> Request | None:
        ids = [self.ledger.id_by_code(message.chat.key, code) for code in CODE.findall(message.quote[:200])]
        return next(iter(self.ledger.sound(filter(None, ids))), None)


def _subject(
    message: Message, quoted: Request | None, own: Sequence[Request], now: float, conversations: set[str]
) -> Request | None:
    """The request that a message quotes, or else its conversation's latest, while that is unsettled or recent."""
    if quoted:
        return quoted if quoted.reporter == message.sender_id and quoted.state not in _DROPPED else None
    # Of two problems in one message, the one that is held waits for an answer.
    for request in sorted(own, key=lambda each: not each.held or has_lapsed(each, own[0])):
        is_unsettled = request.state in _UNSETTLED and not has_lapsed(request, own[0])
        is_live = is_unsettled or now - request.created_at < RECENT_SECONDS
        # A problem that seemed solved may turn out not to be.
        is_kept = request.state not in _DROPPED or (request.reason == "solved" and not request.is_addition)
        if request.origin.conversation in conversations and is_kept and is_live:
            return request
    return None


def _only_continues(text: str) -> bool:
    is_answer = asks_for_draft(text) or bool(worded_choices(text)) or is_bare_answer(text)
    return is_answer or (points_back(text) and not is_echo(text))


def _other(message: Message, group: Sequence[Turn], quoted: Request | None, own: Sequence[Turn]) -> Turn | None:
    """The turn that is quoted, or else the latest: of this thread first, and since the sender's own last subject."""
    turns = [turn for turn in reversed(group) if turn.opens_subject]
    if quoted:
        return next((turn for turn in turns if turn.message_id == quoted.origin.message_id), None)
    if message.quote:
        return next((turn for turn in turns if _is_quoted(message.quote, [turn.text, turn.reply], 4)), None)
    after = max((turn.seq for turn in own if turn.opens_subject and turn.sender_id == message.sender_id), default=0)
    turns = [turn for turn in turns if turn.seq > after]
    return next((turn for turn in turns if turn.conversation == message.conversation), next(iter(turns), None))


def _quoted_news(message: Message, told: Sequence[News]) -> News | None:
    """Anyone in the chat may reply to news by quoting it."""
    quoted, named = [each for each in told if _is_quoted(message.quote, [each.text], 16)], issue_numbers(message.quote)
    return next((each for each in quoted if each.issue_id in named), next(iter(quoted), None))


def _unanswered_news(
    message: Message, told: Sequence[News], follows: Sequence[Follower], own: Sequence[Request], since: float
) -> News | None:
    """News is new to the sender from when they first heard of the issue, or last added to the issue."""
    new_from = {each.topic: each.since for each in follows}
    new_from |= {topic: each.created_at for each in reversed(own) if each.is_addition for topic in each.topics}
    new = [each for each in told if each.at > max(since, new_from.get(each.issue_id, each.at))]
    in_thread = [each for each in new if message.thread and each.conversation == message.conversation]
    return next(iter(in_thread or new), None)


def _topical(told: Sequence[News], followers: Sequence[Follower], now: float) -> tuple[str, ...]:
    events = [*((each.at, each.issue_id) for each in told), *((each.since, each.topic) for each in followers)]
    return tuple(topic for at, topic in sorted(events, reverse=True) if now - at < TOPICAL_SECONDS)


def _is_quoted(quote: str, texts: Iterable[str], least: int) -> bool:
    """A platform may put a name before a quote, so only the second half of its start is compared."""
    start = re.sub(r"\W", "", quote[:80])
    return len(start) > least and any(start[len(start) // 2 :] in re.sub(r"\W", "", text) for text in texts)
