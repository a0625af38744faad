"""Ways in which the clients of a real `listen` let it down."""

import http.client
import threading
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.service import Service, eventually


class Impatient(Service):
    program = Path(__file__).with_name("short_leases.py")


def take(service):
    """Fetch the next items, and acknowledge none."""
    return eventually(lambda: service.call("GET", "/v1/outbox?wait=1")[1]["items"])


def fail_sends(service, count, status="failed"):
    for _ in range(count):
        [item] = take(service)
        service.call("POST", f"/v1/outbox/{item['id']}/ack", {"status": status})


@contextmanager
def never_confirming(service):
    """A plugin that goes on polling. It has been offered a reply for the second time when the block begins."""
    service.post("hello")
    assert take(service) == take(service)
    stop = threading.Event()

    def poll():
        while not stop.is_set():
            service.call("GET", "/v1/outbox?wait=0.5")

    (plugin := threading.Thread(target=poll)).start()
    try:
        yield
    finally:
        stop.set()
        plugin.join()


def die_while_polling(service):
    """A plugin that is given a reply, and is killed during its next long poll."""
    service.say("hello")
    with closing(http.client.HTTPConnection("127.0.0.1", service.port)) as connection:
        connection.request("GET", "/v1/outbox?wait=60", headers={"Authorization": f"Bearer {service.token}"})
        service.call("GET", "/v1/nothing")  # By the time that this is refused, the poll is waiting.
