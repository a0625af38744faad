"""The system calls that the sandbox refuses, as a classic BPF program.

Namespaces alone leave VM sockets and the kernel's keyrings reachable. The filter also stands in for Bubblewrap's
--disable-userns, which older versions lack and which fails where /proc/sys is read-only, as in most containers.
"""

import errno
import platform
import struct
import sys

# Each machine's column in the tables below.
_MACHINES = {"x86_64": 0, "aarch64": 1}
_AUDIT_ARCH = (0xC000003E, 0xC00000B7)
_CLONE = (56, 220)
_REFUSED = {
    "socket": (41, 198),
    "io_uring_setup": (425, 425),
    "unshare": (272, 97),
    "setns": (308, 268),
    "ptrace": (101, 117),
    "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    # These hold memory that the address-space limit does not count.
    "memfd_create": (319, 279),
    "shmget": (29, 194),
    "msgget": (68, 186),
}
_CLONE3 = 435
_CLONE_NEWUSER = 0x10000000
_X32_CALLS = 0x40000000

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCH, _FIRST_ARGUMENT = 0, 4, 16  # Offsets in the kernel's `seccomp_data`.
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000


def program() -> bytes | None:
    """The filter for this machine, or None where its system call numbers are not known."""
    column = _MACHINES.get(platform.machine())
    if column is None or sys.maxsize < 2**32:
        return None
    steps = [
        _step(_LOAD, _ARCH),
        _step(_IF_EQUAL, _AUDIT_ARCH[column], skip_if_true=1),
        _step(_RETURN, _FAIL_WITH | errno.EPERM),
        _step(_LOAD, _NUMBER),
        _refuse(_IF_AT_LEAST, _X32_CALLS),
        *(_refuse(_IF_EQUAL, numbers[column]) for numbers in _REFUSED.values()),
        # A filter cannot read clone3's flags. Told that it does not exist, the C library uses clone.
        _refuse(_IF_EQUAL, _CLONE3, errno.ENOSYS),
        _step(_IF_EQUAL, _CLONE[column], skip_if_false=3),
        _step(_LOAD, _FIRST_ARGUMENT),
        _refuse(_IF_ANY_BIT, _CLONE_NEWUSER),
        _step(_RETURN, _ALLOW),
    ]
    return b"".join(steps)


def _refuse(test: int, value: int, error: int = errno.EPERM) -> bytes:
    return _step(test, value, skip_if_false=1) + _step(_RETURN, _FAIL_WITH | error)


def _step(operation: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("=HBBI", operation, skip_if_true, skip_if_false, value)
