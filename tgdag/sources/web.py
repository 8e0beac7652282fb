"""HTTP requests within the bounds of a transfer."""

from __future__ import annotations

import re
from email.message import Message
from http.client import HTTPException
from typing import IO, Any
from urllib.error import HTTPError, URLError
from urllib.parse import urljoin, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from tgdag.base import limits
from tgdag.base.diagnostics import InputError
from tgdag.sources.transfer import Transfer

_MOST_REDIRECTS = 10
_SILENCE = 60
"""Seconds for which a server may send nothing."""
_AUTHORITY = re.compile(r"https?://([\w.-]+(?::\d+)?|\[[0-9a-f:]+\](?::\d+)?)(?:[/?]|\Z)", re.I)


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any, **keywords: Any) -> None:
        return None


def get(
    url: str, body: IO[bytes], limit: limits.Limit, transfer: Transfer, token: str | None = None
) -> Message:
    """Write the answer to `body`, and give its headers. The token stays with the first host."""
    first = _host(url), urlsplit(url).scheme
    for _ in range(_MOST_REDIRECTS):
        host = _host(url)
        transfer.check_host(host, "it needs a connection to")
        headers = {"User-Agent": "tgdag"}
        if token and (host, urlsplit(url).scheme) == first:
            headers["Authorization"] = f"Bearer {token.strip()}"
        try:
            return _read(Request(url, headers=headers), body, limit, transfer)
        except HTTPError as error:
            with error:
                if error.code // 100 != 3 or not (moved := error.headers.get("Location")):
                    raise _refusal(host, error) from None
            url = urljoin(url, moved)
        except OSError as error:
            cause = error.reason if isinstance(error, URLError) else error
            message = getattr(cause, "strerror", None) or cause
            raise InputError(f"cannot reach {host}: {message}") from None
        except (HTTPException, ValueError):  # their messages would quote the address or the token
            raise InputError(f"the exchange with {host} broke off, or was malformed") from None
    raise InputError(f"{first[0]} redirects without end")


def _read(request: Request, body: IO[bytes], limit: limits.Limit, transfer: Transfer) -> Message:
    timeout = min(_SILENCE, limits.FETCH_TIME.maximum)
    with build_opener(_NoRedirects).open(request, timeout=timeout) as response:
        while chunk := response.read1(2**20):
            body.write(chunk)
            limit.check(body.tell())
            transfer.check_time()
        if response.length:
            raise HTTPException
        headers: Message = response.headers
        return headers


def _host(url: str) -> str:
    if not (found := _AUTHORITY.match(url)):
        raise InputError("the registry leads to an address that is not plain HTTP or HTTPS")
    return found[1].lower()


def _refusal(host: str, error: HTTPError) -> InputError:
    if error.code in (401, 403):
        variable = "TF_TOKEN_" + host.replace("-", "__").replace(".", "_")
        help = f"run tofu login {host}" + f", or set {variable}" * (":" not in host)
        return InputError(f"{host} refuses the request (HTTP {error.code})", help=help)
    meaning = "does not have it" if error.code == 404 else "fails the request"
    return InputError(f"{host} {meaning} (HTTP {error.code})")
