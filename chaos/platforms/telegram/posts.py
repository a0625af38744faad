"""What Chaos asks of one of Telegram's messages. They are called posts here, to tell them from Chaos's own."""

from telegram import Message as Post

from chaos.domain.messages import Unfetched


def sender_of(post: Post) -> str:
    """For a post in a group's or a channel's name, `from_user` is a bot that stands for all such people."""
    sender = post.sender_chat or post.from_user
    return str(sender.id) if sender else ""


def is_anonymous(sender_id: str) -> bool:
    """Several people may share the id of a group or a channel, which is negative."""
    return sender_id.startswith("-")


def is_by(post: Post, sender_id: str) -> bool:
    return sender_of(post) == sender_id and not post.forward_origin


def text_of(post: Post) -> str:
    return post.text or post.caption or (post.sticker and post.sticker.emoji) or ""


def quoted_by(post: Post) -> Post | None:
    """In a forum, a post that replies to nothing seems to reply to the one that opened its topic."""
    quoted = post.reply_to_message
    return None if quoted and quoted.forum_topic_created else quoted


def unread_in(post: Post) -> Unfetched | None:
    """What it brings that Chaos cannot read. A reply to another chat comes without that post."""
    if post.voice or post.audio:
        return "voice"
    if post.video or post.video_note or post.animation:
        return "video"
    if post.location or post.contact or post.poll or post.story or post.checklist:
        return "unsupported"
    return "quote" if post.external_reply and not post.quote else None


def brings_something(post: Post) -> bool:
    return bool(post.photo or post.document or unread_in(post))
