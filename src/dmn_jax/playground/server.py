"""Runs the playground under waitress."""

import logging
import socket

import flask
import waitress

from dmn_jax.playground.app import MAX_REQUEST_BYTES
from dmn_prep.errors import InputError

THREADS = 4


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None


def serve(app: flask.Flask, listener: socket.socket) -> None:
    """Prints the address, and serves until Ctrl-C."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request waits
    server = waitress.create_server(
        app, sockets=[listener], threads=THREADS, max_request_body_size=MAX_REQUEST_BYTES
    )
    host, port = listener.getsockname()[:2]
    print(f"http://{f'[{host}]' if ':' in host else host}:{port}/", flush=True)
    server.run()
