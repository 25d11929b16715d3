"""One polite request to a MediaWiki API."""

import os
import re
import string
import time
from typing import Any
from urllib.parse import quote

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from dmn_prep.cli import note

TIMEOUT_SECONDS = 15
ATTEMPTS = 3
CONTACT = "set DMN_CONTACT to your e-mail or web address"
MAX_WAIT_SECONDS = 60
# Errors that come with HTTP 200, and say nothing about the page.
PASSING = r"concurrency-limit|ratelimited|maxlag|readonly|internal_api_error|.*(too-busy|backend)"


class Unavailable(Exception):
    """The wiki gave no answer about the page, so an older copy is the best there is."""


def get_json(endpoint: str, parameters: dict[str, str]) -> Any:
    response = _get(endpoint, parameters)
    for _ in range(ATTEMPTS - 1):
        if response.status_code not in (429, 503) or (wait := _wait(response)) > MAX_WAIT_SECONDS:
            break
        advice = f" (to be allowed more, {CONTACT})" if response.status_code == 429 else ""
        note(f"{endpoint} is busy; trying again in {wait:.0f} s{advice}")
        time.sleep(wait)
        response = _get(endpoint, parameters)
    if not response.ok:
        raise Unavailable(f"{endpoint} {_refusal(response)}")
    try:
        reply = response.json()
    except ValueError as error:
        raise Unavailable(f"{endpoint} did not answer in JSON; is it a wiki's api.php?") from error
    if re.match(PASSING, code := _code(reply)):
        raise Unavailable(f"{endpoint} is in passing trouble ({code!r}); try again shortly")
    return reply


def _code(reply: Any) -> str:
    error = reply.get("error") if isinstance(reply, dict) else None
    return str(error.get("code")) if isinstance(error, dict) else ""


def _get(endpoint: str, parameters: dict[str, str]) -> requests.Response:
    headers = {"User-Agent": _user_agent()}
    try:
        return requests.get(endpoint, parameters, headers=headers, timeout=TIMEOUT_SECONDS)
    except requests.Timeout as error:
        raise Unavailable(f"{endpoint} timed out after {TIMEOUT_SECONDS} s") from error
    except requests.exceptions.SSLError as error:
        raise Unavailable(f"{endpoint} failed to make a secure connection") from error
    except ValueError as error:
        raise Unavailable(f"{endpoint} is not an http:// or https:// address") from error
    except requests.RequestException as error:
        raise Unavailable(f"{endpoint} cannot be reached, or the connection broke") from error


def _user_agent() -> str:
    """Wikimedia asks clients to name themselves and someone to write to."""
    contact = quote(os.environ.get("DMN_CONTACT", "").strip(), safe=string.punctuation + " ")
    about = "; ".join(filter(None, ["question answering", contact]))
    return f"dmn-jax/0.1 ({about}) {requests.utils.default_user_agent()}"


def _wait(response: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "1"))
    except InvalidHeader:
        return 1


def _refusal(response: requests.Response) -> str:
    if response.status_code == 403:
        return f"refused the request (HTTP 403); {CONTACT}"
    if response.status_code == 429:
        wait = f"try again in {max(_wait(response), 1):.0f} s"
        return f"has had too many requests (HTTP 429); {wait}, and {CONTACT}"
    return f"answered HTTP {response.status_code} {response.reason}"
