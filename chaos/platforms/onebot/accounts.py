"""The bot's QQ accounts: which are connected, by which link, and whether QQ has signed them out."""

import asyncio
import logging
import time

from chaos.platforms.onebot.link import Link

log = logging.getLogger(__name__)

RECONNECT_SECONDS = 40
"""NapCat dials again after 30 seconds at most."""


class Accounts:
    def __init__(self, online: set[str]) -> None:
        self._links: dict[str, Link] = {}
        self._expected_by = time.monotonic() + RECONNECT_SECONDS
        self.online = online
        """Those that can send now. It is always the same set, so others may keep it."""

    @property
    def is_any_signed_out(self) -> bool:
        return self._links.keys() != self.online

    def __contains__(self, account: str) -> bool:
        return account in self._links

    def link(self, account: str) -> Link | None:
        return self._links.get(account)

    async def awaited_link(self, account: str) -> Link | None:
        """After a start or a lost connection it is likely to come soon, and no answer could be sent without it."""
        while not self.link(account) and time.monotonic() < self._expected_by:
            await asyncio.sleep(0.1)
        return self.link(account)

    def join(self, account: str, link: Link) -> None:
        """The link replaces any other. An implementation may connect again while its old socket still seems open."""
        self._links[account] = link
        self.online.add(account)
        log.info("a QQ account is connected", extra={"account": account})

    def leave(self, link: Link) -> None:
        for account in [account for account, its_link in self._links.items() if its_link is link]:
            del self._links[account]
            self.online.discard(account)
            self._expected_by = time.monotonic() + RECONNECT_SECONDS
            log.warning("a QQ account is disconnected", extra={"account": account})

    def report(self, account: str, is_online: bool) -> bool:
        """Record the status that the implementation gives. True when the account has come back."""
        if account not in self._links or is_online == (account in self.online):
            return False
        self.online ^= {account}
        if not is_online:
            log.error("a QQ account is offline. Sign it in again.", extra={"account": account})
        return is_online
