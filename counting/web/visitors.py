"""Tell visitors apart, so that each gets a fair share of a server that others use too."""

import os
from contextvars import ContextVar
from ipaddress import ip_address, ip_network
from typing import Any

# The visitor whom an action of the page answers.
current_visitor: ContextVar[str | None] = ContextVar("current_visitor", default=None)


def visitor_of(request: Any) -> str | None:
    """Their address, or None for someone on the server's own machine.

    Uvicorn has already looked through a proxy on this machine, or one that FORWARDED_ALLOW_IPS names.
    """
    hops = [request.client.host if request.client else ""]
    if "SPACE_ID" in os.environ:  # the Hub's proxies add themselves after the visitor
        hops[:0] = request.headers.get("x-forwarded-for", "").split(",")
    try:
        addresses = [ip_address(hop.strip()) for hop in hops if hop.strip()]
        address = next((one for one in reversed(addresses) if one.is_global), addresses[0])
    except (IndexError, ValueError):
        return "unknown"
    if address.is_loopback:
        return None
    return str(address if address.version == 4 else ip_network((address, 64), strict=False))
