"""Read what surrounds a message."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from chaos.agent.phrases import opens_with_success, says_me_too
from chaos.config.settings import Settings
from chaos.domain.choices import CODE, asks_for_draft
from chaos.domain.context import Context, Relay, TrackerState
from chaos.domain.issue_status import PENDING, issue_numbers
from chaos.domain.messages import Message, Turn
from chaos.domain.requests import FILING, Request, State, has_lapsed
from chaos.domain.text import Language, language_of
from chaos.store.fresh_starts import FreshStarts
from chaos.store.issues import IssueTable
from chaos.store.ledger import Ledger
from chaos.store.messages import MessageTable
from chaos.store.outbox import Outbox
from chaos.store.subscriptions import Subscriptions
from chaos.workflows.tracker.following import echoes, is_bare_follow_up, is_echo

RECALL_SECONDS = 7 * 24 * 3600
RECALL_TURNS = 10
RECENT_SECONDS = 3600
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
    issues: IssueTable
    subscriptions: Subscriptions
    fresh_starts: FreshStarts

    def read(self, message: Message) -> Context:
        """What came before the sender last started over is left out, unless they quote it."""
        now, start = time.time(), self.fresh_starts.latest(message)
        ids = self.ledger.ids_of(message.chat.key, message.sender_id)
        own, quoted = self.ledger.sound(ids), self._quoted(message)
        turns = self.messages.turns(message.conversation, max(now - RECALL_SECONDS, start.asked_at), RECALL_TURNS)
        in_group = self._in_group(message, max(now - RECENT_SECONDS, start.asked_at))
        if not turns and _only_continues(message.text):
            # Where there are threads, a message outside one starts a conversation, yet may answer the sender's last.
            turns = [turn for turn in in_group if turn.sender_id == message.sender_id]
        subject = _subject(message, quoted, own, now, {message.conversation, *(turn.conversation for turn in turns)})
        if subject and subject.created_at < start.done_at and not quoted:
            subject = None
        if start.done_at:
            message = replace(message, context="")
        group = [turn for turn in in_group if turn.sender_id != message.sender_id and turn.intent != "chatter"]
        echoed = _echoed(message, group, quoted, turns) if says_me_too(message.text) else None
        echoed = echoed if echoed and echoes(message.text, echoed.text) else None
        echoed_request = self._request_of(message, echoed) if echoed else None
        others = [turn for turn in group if turn.conversation != message.conversation][-GROUP_TURNS:]
        relay = None if quoted else self._relay(message, own, max(now - RECALL_SECONDS, start.asked_at))
        # A bridge may not say whose a quote is, but Chaos knows what it was told.
        mine = (turn.own for turn in (*turns, *in_group) if turn.sender_id == message.sender_id)
        if message.quote and any(message.quote in text for text in mine):
            message = replace(message, quote_is_own=True)
        # What someone else reported has had its answer.
        is_answered = echoed or _is_quoted(message.quote, (turn.text for turn in group), 4)
        is_theirs = message.quote and not message.quote_is_own and is_answered
        if quoted or is_theirs or (relay and relay.is_quoted) or self._quotes_a_reply(message):
            message = replace(message, quote="", context=f"{message.context}\n{message.quote}".strip())
        return Context(
            *(message, tuple(turns), tuple(own), tuple(ids), quoted, subject),
            group=tuple(turn for turn in others if not self._is_withheld(message, turn)),
            echoed=echoed,
            echoed_request=echoed_request,
            notice=self.outbox.latest_notice(message.conversation),
            relay=relay,
            command_language=self._command_language(message),
        )

    def _command_language(self, message: Message) -> Language:
        """Everyone types "/status", so it says nothing of their language. What they or their group said before does."""
        if message.language == "zh" or message.text[:1].isalpha():
            return message.language
        earlier = self.messages.latest_words(message)
        return language_of(earlier) if earlier else message.language

    def tracker_state(self, context: Context) -> TrackerState:
        message = context.message
        subject = context.subject and self.ledger.get(context.subject.id)
        chat_follows = self.subscriptions.in_chat(message.chat.key)
        sender_follows = self.subscriptions.in_chat(message.chat.key, message.sender_id)
        echoed = context.echoed_request and self.ledger.get(context.echoed_request.id)
        texts = message.text, message.quote, message.context, context.notice, context.echoed and context.echoed.reply
        ids = [number for text in texts if text for number in issue_numbers(text)]
        ids += [each.topic for each in (*chat_follows, *sender_follows)]
        ids += [topic for request in (subject, echoed) if request for topic in request.topics]
        return TrackerState(
            time.time(),
            self.settings.offers_filing(message.chat) or self.settings.may_summon(message),
            subject,
            echoed,
            {issue.id: issue for issue in map(self.issues.get, set(ids)) if issue},
            tuple(chat_follows),
            tuple(sender_follows),
            self.subscriptions.recent_gists(),
            tuple(PENDING + request.id for request in self.ledger.in_states(FILING)),
            bool(self.settings.maintainers_chat),
            writes_to=self.settings.target_repo if self.settings.offers_filing(message.chat) else None,
        )

    def _relay(self, message: Message, own: Sequence[Request], since: float) -> Relay | None:
        """Anyone in the chat may reply to a comment by quoting it. Without a quote, only those who were told can."""
        follows = self.subscriptions.in_chat(message.chat.key, message.sender_id)
        if not (follows or message.quote):
            return None
        relays = self._relays(message.chat.key)
        if quoted := [each for each in relays if _is_quoted(message.quote, [each.text], 16)]:
            named = issue_numbers(message.quote)
            return replace(next((each for each in quoted if each.issue_id in named), quoted[0]), is_quoted=True)
        # A comment is new to the sender from when they subscribed, or last added to the issue.
        new_from = {each.topic: each.created_at for each in follows}
        new_from |= {topic: each.created_at for each in reversed(own) if each.is_addition for topic in each.topics}
        new = [each for each in relays if each.at > max(since, new_from.get(each.issue_id, each.at))]
        in_thread = [each for each in new if message.thread and each.conversation == message.conversation]
        return next(iter(in_thread or new), None)

    def _relays(self, chat: str) -> list[Relay]:
        """Newest first. Where a group has no threads, one notice serves all who follow the issue."""
        conversations = {each.origin.conversation for each in self.subscriptions.in_chat(chat)}
        relays = [
            Relay(number, text, at, conversation)
            for conversation in conversations
            for at, text in self.outbox.relays(conversation)
            for number in issue_numbers(text)[:1]
        ]
        return sorted(relays, key=lambda each: -each.at)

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

    def _quotes_a_reply(self, message: Message) -> bool:
        """A preview repeats its reporter's words, so their own message would pass for one."""
        quote = "" if message.quote_is_own else message.quote
        return bool(quote) and _is_quoted(quote, self.outbox.latest_texts(message.conversation), 16)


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
        if request.origin.conversation in conversations and request.state not in _DROPPED and is_live:
            return request
    return None


def _only_continues(text: str) -> bool:
    return (
        asks_for_draft(text)
        or (is_bare_follow_up(text, has_turns=True) and not is_echo(text))
        or opens_with_success(text)
    )


def _echoed(message: Message, group: Sequence[Turn], quoted: Request | None, own: Sequence[Turn]) -> Turn | None:
    """The turn that is quoted, or else the latest: of this thread first, and since the sender's own last subject."""
    turns = [turn for turn in reversed(group) if turn.opens_subject]
    if quoted:
        return next((turn for turn in turns if turn.message_id == quoted.origin.message_id), None)
    if message.quote:
        return next((turn for turn in turns if _is_quoted(message.quote, [turn.text, turn.reply], 4)), None)
    after = max((turn.seq for turn in own if turn.opens_subject and turn.sender_id == message.sender_id), default=0)
    turns = [turn for turn in turns if turn.seq > after]
    return next((turn for turn in turns if turn.conversation == message.conversation), next(iter(turns), None))


def _is_quoted(quote: str, texts: Iterable[str], least: int) -> bool:
    """A platform may put a name before a quote, so only the second half of its start is compared."""
    start = re.sub(r"\W", "", quote[:80])
    return len(start) > least and any(start[len(start) // 2 :] in re.sub(r"\W", "", text) for text in texts)
