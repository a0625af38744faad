"""What the reverse WebSocket does with guessed tokens, and with a frame of too many values."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.support.onebot import asked_and_answered, question
from tests.support.standins.chats import segment


def test_most_of_a_burst_of_guesses_is_not_looked_at_and_the_account_can_reconnect(live):
    def status(number):
        return http.get("/ws", params={"access_token": f"guess-{number}"}).status_code

    url = f"http://127.0.0.1:{live.chats.onebot_port}"
    with httpx.Client(base_url=url, timeout=60) as http, ThreadPoolExecutor(50) as threads:
        answers = threads.map(status, range(50))
        live.chats.hang_up()
        live.chats.dial()
        statuses = Counter(answers)
    assert statuses[429] > statuses[401] > 0
    asked_and_answered(live.chats, 470, 1)


def test_a_frame_of_too_many_values_is_ignored_and_the_socket_goes_on(live):
    ignored = live.chats.ask(471, 1, question(1), *[segment("face", id="1")] * 70_000)
    del live.chats.history[ignored]  # Else the history would be too large as well, and its look-up would time out.
    asked_and_answered(live.chats, 471, 2)
    assert "too many values" in live.service.log
    assert not live.chats.replies_to(ignored)
