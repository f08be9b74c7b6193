"""The parts of a Redis URL that other users and other processes need."""

import os
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

_TLS_PATHS = ("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile")


def _options(url: str) -> dict[str, str]:
    """The options in its query, with full paths, since a driver or a runner works in another directory."""
    options = parse_qsl(urlsplit(url).query)
    return {name: os.path.abspath(value) if name in _TLS_PATHS else value for name, value in options}


def tls_paths(url: str) -> list[str]:
    """What a process must be able to read, to connect."""
    return [value for name, value in _options(url).items() if name in _TLS_PATHS]


def as_user(url: str, user: str, password: str) -> str:
    """The same server, with this user's credentials in place of the URL's own."""
    parts = urlsplit(url)
    _, _, host = parts.netloc.rpartition("@")
    address = f"{parts.scheme}://{quote(user)}:{quote(password)}@{host}{parts.path}"
    options = {name: value for name, value in _options(url).items() if name not in ("password", "username")}
    return f"{address}?{urlencode(options)}" if options else address


def node_urls(url: str) -> list[str]:
    """A cluster's URL may name several of its nodes, with commas between. This gives a URL for each."""
    _, _, addresses = urlsplit(url).netloc.rpartition("@")
    return [at_address(url, address) for address in addresses.split(",")]


def at_address(url: str, address: str) -> str:
    """The same credentials and options, for the server at `HOST:PORT`."""
    parts = urlsplit(url)
    credentials, at, _ = parts.netloc.rpartition("@")
    return parts._replace(netloc=credentials + at + address).geturl()


def address_of(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "localhost", parts.port or 6379
