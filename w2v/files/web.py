"""Outputs at http(s) addresses."""

import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from urllib.parse import urlsplit

import requests

from w2v.files.paths import NETWORK_TIMEOUT
from w2v.files.scratch import scratch_file

PATIENCE = 2  # seconds; a server that has not refused an upload by then is waiting for its content
_RESET_ON_CLOSE = (socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def _refusal(response: requests.Response) -> OSError | None:
    refused = response.status_code >= 300
    return OSError(f"the server answered {response.status_code} {response.reason}") if refused else None


def _offer(url: str) -> OSError | None:
    """Announce an upload and send none of it (RFC 9110, 10.1.1). Give the server's refusal, if it has one."""
    with requests.Session() as session:
        adapter = requests.adapters.HTTPAdapter()
        adapter.poolmanager.connection_pool_kw["socket_options"] = [_RESET_ON_CLOSE]  # or it may pass for empty
        session.mount(url.partition(":")[0] + "://", adapter)
        request = session.prepare_request(requests.Request("PUT", url, {"Expect": "100-continue"}))
        request.headers["Content-Length"] = "1"
        settings = session.merge_environment_settings(url, {}, None, None, None)
        try:
            response = session.send(request, timeout=(NETWORK_TIMEOUT, PATIENCE), allow_redirects=False, **settings)
        except requests.ReadTimeout:
            return None
    return None if response.status_code == requests.codes.expectation_failed else _refusal(response)


def check_upload(url: str) -> None:
    """Fail if the server would refuse a PUT.

    A careless server empties a file as soon as a PUT names it, so a name beside the output is tried first.
    Only a server that refuses that, as one does for an address signed for one name, is offered the output's own.
    """
    with scratch_file():  # which the upload will need
        pass
    parts = urlsplit(url)
    beside = parts._replace(path=parts.path + ".w2v-check").geturl()
    if requests.head(url, timeout=NETWORK_TIMEOUT).status_code in (401, 403) and not parts.query:
        # It may yet take uploads. Behind a proxy, only a whole one would get its answer.
        if refusal := _refusal(requests.put(beside, b"", timeout=NETWORK_TIMEOUT, allow_redirects=False)):
            raise refusal
        requests.delete(beside, timeout=NETWORK_TIMEOUT)
    elif _offer(beside) and (refusal := _offer(url)):
        raise refusal


@contextmanager
def uploading(url: str) -> Iterator[IO[bytes]]:
    """PUT the finished file with its length, so that the server can tell a broken upload."""
    with scratch_file() as (path, spool):
        yield spool
        spool.flush()
        with open(path, "rb") as content:
            response = requests.put(url, content, timeout=NETWORK_TIMEOUT, allow_redirects=False)
    if refusal := _refusal(response):
        raise refusal
