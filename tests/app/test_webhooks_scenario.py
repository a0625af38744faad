"""A real `listen`, with no maintainers' chat, and a receiver that hangs, redirects and then works."""

import json

import pytest

from tests.support.records import REPORT
from tests.support.service import Service, eventually
from tests.support.standins.receiver import PATH, SECRET, FakeReceiver

pytestmark = pytest.mark.slow

VULNERABILITY = "I found a security vulnerability: SQL injection in the login form lets anyone read all passwords"


def test_events_outlive_a_bad_receiver_and_a_kill_and_hold_up_no_chat(chaos, github):
    with FakeReceiver() as receiver, Service(chaos, LOG_LEVEL="debug", **receiver.settings) as service:
        receiver.respond = lambda _: "hang"
        service.say(VULNERABILITY, sender_id="2")
        [hung] = eventually(lambda: list(receiver.posts))
        service.offer(REPORT)
        service.say("/issue")
        service.hears("issues/1")
        assert "a webhook failed" not in service.log  # So all of that was said while the first post still hung.

        receiver.respond = lambda _: 307
        service.restart()
        eventually(lambda: len({post.body for post in receiver.posts if post.outcome == 307}) == 2)
        doctor = chaos.run("doctor", **receiver.settings).stdout
        assert "the latest event was not delivered" in " ".join(doctor.split())

        receiver.respond = lambda _: 204
        eventually(lambda: service.rows("SELECT state FROM outbox WHERE channel = 'webhook'") == [("sent",)] * 2)
        taken = {event["type"]: event for event in receiver.taken()}
        assert (len(receiver.taken()), taken["report.withheld"]) == (2, hung.event)
        assert taken["issue.filed"]["data"]["issue"]["title"] == github.issues[0]["title"]
        assert "SQL injection" in chaos.run(*hung.event["data"]["read"].split()[1:]).stdout
        assert "injection" not in json.dumps(taken)
        assert {post.path for post in receiver.posts} == {PATH}
        assert not any(part in service.log + doctor for part in ("path-canary", "query-canary", SECRET, "job failed"))
        assert b"path-canary" not in chaos.stored_bytes()


def test_a_broken_secret_stops_the_start_with_a_clear_error(chaos):
    with FakeReceiver() as receiver:
        service = Service(chaos, **{**receiver.settings, "WEBHOOK_SECRET": "whsec_not-base64!"})
        service.spawn()
        assert service.process.wait(60) == 1
    assert "WEBHOOK_SECRET must be Base64" in service.log
    assert "Traceback" not in service.log
