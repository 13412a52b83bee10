"""Which addresses may be dialled."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from aiohttp import AddrInfoType

Address = IPv4Address | IPv6Address

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Not public, though some versions of Python say so.
_SPECIAL = tuple(
    map(
        ip_network, ("168.63.129.16/32", "192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20")
    )
)


class RefusedAddress(OSError):
    """An OSError, so that the host's other addresses are still tried."""


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST:
            return False
    special = address.is_multicast or any(address in network for network in _SPECIAL)
    return address.is_global and not special


def guarded_socket(
    allowed: Sequence[IPv4Network | IPv6Network], target: AddrInfoType
) -> socket.socket:
    """Make the socket for one connection.

    The check sits here, after name resolution, so no redirect or changing name gets past it.
    """
    family, kind, protocol, _, (host, *_) = target
    address = ip_address(host)
    if not is_public(address) and not any(address in network for network in allowed):
        # The same words for every address: different errors of one host are merged into an OSError.
        raise RefusedAddress("not a public address")
    return socket.socket(family, kind, protocol)
